// The letters are from the Unicode Character Database.

#include <algorithm>
#include <stdexcept>

#include "model_file/formats_1_2/estimators.hpp"
#include "predictor/utf8.hpp"
#include "runtime/quotes.hpp"

namespace pytsvm::model_file {
namespace {

struct Range {
  char32_t first, last;
};

// White space, control characters, and characters of no width.
constexpr Range kBlanks[] = {{0, 0x20},        {0x7F, 0x7F},     {0x85, 0x85},     {0xA0, 0xA0},
                             {0x1680, 0x1680}, {0x2000, 0x200B}, {0x2028, 0x2029}, {0x202F, 0x202F},
                             {0x205F, 0x2060}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF}};

// Each letter is followed by its fold.
constexpr std::u32string_view kCases =
    U"AaBbCcDdEeFfGgHhIiJjKkLlMmNnOoPpQqRrSsTtUuVvWwXxYyZzÆæÐðØøÞþĐđĦħŁłŊŋŒœŦŧΑαΒβΓγΔδ"
    U"ΕεΖζΗηΘθΙιΚκΛλΜμΝνΞξΟοΠπΡρΣσΤτΥυΦφΧχΨψΩωςσЂђЄєЅѕІіЈјЉљЊњЋћЏџАаБбВвГгДдЕеЖжЗзИиКк"
    U"ЛлМмНнОоПпРрСсТтУуФфХхЦцЧчШшЩщЪъЫыЬьЭэЮюЯяҐґ";

// Each letter is followed by the letter that it makes with the mark.
constexpr struct {
  char32_t mark;
  std::size_t combining_class;
  std::u32string_view letters;
} kAccents[] = {
    {0x0300, 230, U"AÀEÈIÌOÒUÙaàeèiìoòuùЕЀИЍеѐиѝÂẦâầĂẰăằÊỀêềÔỒôồƠỜơờƯỪưừYỲyỳ"},
    {0x0301, 230,
     U"AÁEÉIÍOÓUÚYÝaáeéiíoóuúyýCĆcćLĹlĺNŃnńRŔrŕSŚsśZŹzźΑΆΕΈΗΉΙΊΟΌΥΎΩΏϊΐαάεέηήιίϋΰοόυύωώ"
     U"ГЃКЌгѓкќÂẤâấĂẮăắÊẾêếÔỐôốƠỚơớƯỨưứ"},
    {0x0302, 230, U"AÂEÊIÎOÔUÛaâeêiîoôuûCĈcĉGĜgĝHĤhĥJĴjĵSŜsŝWŴwŵYŶyŷẠẬạậẸỆẹệỌỘọộ"},
    {0x0303, 230, U"AÃNÑOÕaãnñoõIĨiĩUŨuũÂẪâẫĂẴăẵEẼeẽÊỄêễÔỖôỗƠỠơỡƯỮưữYỸyỹ"},
    {0x0304, 230, U"AĀaāEĒeēIĪiīOŌoōUŪuū"},
    {0x0306, 230, U"AĂaăEĔeĕGĞgğIĬiĭOŎoŏUŬuŭУЎИЙийуўẠẶạặ"},
    {0x0307, 230, U"CĊcċEĖeėGĠgġIİZŻzż"},
    {0x0308, 230, U"AÄEËIÏOÖUÜaäeëiïoöuüyÿYŸΙΪΥΫιϊυϋЕЁІЇеёії"},
    {0x0309, 230, U"AẢaảÂẨâẩĂẲăẳEẺeẻÊỂêểIỈiỉOỎoỏÔỔôổƠỞơởUỦuủƯỬưửYỶyỷ"},
    {0x030A, 230, U"AÅaåUŮuů"},
    {0x030B, 230, U"OŐoőUŰuű"},
    {0x030C, 230, U"CČcčDĎdďEĚeěLĽlľNŇnňRŘrřSŠsšTŤtťZŽzž"},
    {0x031B, 216, U"OƠoơUƯuư"},
    {0x0323, 220, U"AẠaạEẸeẹIỊiịOỌoọƠỢơợUỤuụƯỰưựYỴyỵ"},
    {0x0326, 220, U"SȘsșTȚtț"},
    {0x0327, 202, U"CÇcçGĢgģKĶkķLĻlļNŅnņRŖrŗSŞsşTŢtţ"},
    {0x0328, 202, U"AĄaąEĘeęIĮiįUŲuų"},
};

// Among these is every other character whose fold is ASCII.
constexpr std::pair<char32_t, std::u32string_view> kOthers[] = {
    {0x00B5, U"\u03BC"},  {0x00DF, U"ss"}, {0x0132, U"\u0133"}, {0x013F, U"\u0140"},
    {0x0149, U"\u02BCn"}, {0x017F, U"s"},  {0x0387, U"\u00B7"}, {0x037E, U";"},
    {0x1E9E, U"ss"},      {0x1FEF, U"`"},  {0x212A, U"k"},      {0xFB00, U"ff"},
    {0xFB01, U"fi"},      {0xFB02, U"fl"}, {0xFB03, U"ffi"},    {0xFB04, U"ffl"},
    {0xFB05, U"st"},      {0xFB06, U"st"},
};

// The characters that the tables above cover, and some scripts that need no table: Hebrew and
// Arabic letters, punctuation, kana, Han, Hangul syllables and emoji.
constexpr Range kCovered[] = {
    {0x0, 0x17F},     {0x1A0, 0x1A1},    {0x1AF, 0x1B0},   {0x218, 0x21B},   {0x386, 0x3CE},
    {0x400, 0x45F},   {0x490, 0x491},    {0x1EA0, 0x1EF9}, {0x5D0, 0x5EA},   {0x621, 0x64A},
    {0x2000, 0x20BF}, {0x3000, 0x3029},  {0x3041, 0x3096}, {0x30A0, 0x30FF}, {0x3400, 0x9FFF},
    {0xAC00, 0xD7A3}, {0x1F300, 0x1FAFF}};

Folding tabulated_folding() {
  Folding folding;
  auto& folds = folding.folds;
  for (const auto& [first, last] : kBlanks) {
    for (char32_t blank = first; blank <= last; ++blank) folds[blank] = U"";
  }
  for (std::size_t i = 0; i < kCases.size(); i += 2) folds[kCases[i]] = kCases[i + 1];
  folds.insert(std::begin(kOthers), std::end(kOthers));
  // A letter with two marks is made of a letter with one, whose fold the first pass finds.
  for (int pass = 0; pass < 2; ++pass) {
    for (const auto& [mark, combining_class, letters] : kAccents) {
      folding.marks[mark] = combining_class;
      for (std::size_t i = 0; i < letters.size(); i += 2) {
        const char32_t base = letters[i];
        folds[letters[i + 1]] = (folds.count(base) ? folds[base] : std::u32string{base}) + mark;
      }
    }
  }
  return folding;
}

bool is_ascii(const std::string& text) {
  return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
}

bool is_covered(const std::string& text) {
  const std::u32string characters = from_utf8(text);
  return std::all_of(characters.begin(), characters.end(), [](char32_t c) {
    return common_folding()->folds.count(c) || common_folding()->marks.count(c) ||
           std::any_of(std::begin(kCovered), std::end(kCovered),
                       [c](Range range) { return range.first <= c && c <= range.last; });
  });
}

}  // namespace

std::shared_ptr<const Folding> common_folding() {
  static const auto kFolding = std::make_shared<const Folding>(tabulated_folding());
  return kFolding;
}

std::function<void(const std::string&)> guard_of_common_folding(
    const std::vector<std::string>& categories) {
  // No character outside the tables folds to ASCII.
  if (std::all_of(categories.begin(), categories.end(), is_ascii)) return {};
  const bool are_covered = std::all_of(categories.begin(), categories.end(), is_covered);
  return [are_covered](const std::string& text) {
    if (is_ascii(text) || (are_covered && is_covered(text))) return;
    throw std::invalid_argument(
        "a text is none of its column's categories, and a model file in format 1 or 2 does not "
        "say whether it is another spelling of one. Load the file in Python, and save it again");
  };
}

}  // namespace pytsvm::model_file
