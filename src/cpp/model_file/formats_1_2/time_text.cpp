#include "model_file/formats_1_2/time_text.hpp"

#include <algorithm>
#include <utility>

#include "model_file/bytes.hpp"

namespace pytsvm::model_file {
namespace {

struct Unit {
  std::string_view code;
  const char* name;
  // For a unit below a day: how many make one of the unit before it, and how it is written.
  std::int64_t per_larger = 0;
  const char* separator = "";
  std::size_t n_digits = 0;
};

constexpr Unit kUnits[] = {{"Y", "years"},
                           {"M", "months"},
                           {"W", "weeks"},
                           {"D", "days"},
                           {"h", "hours", 24, "T", 2},
                           {"m", "minutes", 60, ":", 2},
                           {"s", "seconds", 60, ":", 2},
                           {"ms", "milliseconds", 1000, ".", 3},
                           {"us", "microseconds", 1000, "", 3},
                           {"ns", "nanoseconds", 1000, "", 3}};

const Unit* find_unit(std::string_view code) {
  for (const Unit& unit : kUnits) {
    if (unit.code == code) return &unit;
  }
  refuse("its labels have the unknown unit of time " + in_quotes(code));
}

// Divides `count`, rounding down, and returns the remainder.
std::int64_t split_off(std::int64_t& count, std::int64_t divisor) {
  const std::int64_t remainder = count % divisor;
  count = count / divisor - (remainder < 0);
  return remainder < 0 ? remainder + divisor : remainder;
}

std::string padded(std::int64_t number, std::size_t n_digits) {
  if (number < 0) return "-" + padded(-number, n_digits - 1);
  const std::string digits = std::to_string(number);
  return std::string(n_digits - std::min(n_digits, digits.size()), '0') + digits;
}

std::string day_text(std::int64_t days) {
  // The calendar repeats every 400 years, which are 146,097 days.
  std::int64_t day = split_off(days, 146097);
  for (std::int64_t year = 1970 + 400 * days;; ++year) {
    const int february = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    int month = 1;
    for (const int length : {31, february, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}) {
      if (day < length) return padded(year, 4) + "-" + padded(month, 2) + "-" + padded(day + 1, 2);
      day -= length;
      ++month;
    }
  }
}

}  // namespace

std::string date_text(std::int64_t count, std::string_view code) {
  const Unit* unit = find_unit(code);
  std::string time;
  for (; unit->per_larger > 0; --unit) {
    time = unit->separator + padded(split_off(count, unit->per_larger), unit->n_digits) + time;
  }
  constexpr std::int64_t kFarthest = std::int64_t{1} << 56;
  if (count < -kFarthest || count > kFarthest) refuse("one of its labels is no date");
  if (unit->code == "Y") return padded(1970 + count, 4);
  if (unit->code != "M") return day_text(unit->code == "W" ? 7 * count : count) + time;
  const std::int64_t month = split_off(count, 12);
  return padded(1970 + count, 4) + "-" + padded(month + 1, 2);
}

std::string duration_text(std::int64_t count, std::string_view code) {
  return std::to_string(count) + " " + find_unit(code)->name;
}

}  // namespace pytsvm::model_file
