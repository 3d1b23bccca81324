// A model's way to and from the disk.

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "model_file/archive.hpp"
#include "model_file/contents.hpp"
#include "pytsvm/model.hpp"

namespace pytsvm {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const char* action, const fs::path& path, int code) {
  throw fs::filesystem_error(action, path, {code != 0 ? code : EIO, std::generic_category()});
}

std::string read_file(const fs::path& path) {
  if (fs::is_directory(path)) fail("Cannot load", path, EISDIR);
  errno = 0;
  std::ifstream stream(path, std::ios::binary);
  std::string file;
  std::string block(1 << 16, '\0');
  while (stream) {
    stream.read(block.data(), static_cast<std::streamsize>(block.size()));
    file.append(block, 0, static_cast<std::size_t>(stream.gcount()));
    // So that a large file of another kind is not read to its end.
    model_file::check_start(file);
  }
  if (!stream.eof()) fail("Cannot load", path, errno);
  return file;
}

template <class Read>
Model model_in(const std::string& name, Read read) {
  try {
    const auto file = std::make_shared<const std::string>(read());
    const auto document = model_file::Entry::root_of(*file);
    ModelParts parts = document.at("format").count() < 3
                           ? model_file::read_formats_1_and_2(document)
                           : model_file::read_format_3(document);
    parts.file = [file] { return *file; };
    return Model(std::move(parts));
  } catch (const std::invalid_argument& error) {
    const std::string fault = "Cannot load " + name + ": " + error.what();
    throw std::invalid_argument(fault.back() == '.' ? fault : fault + ".");
  }
}

}  // namespace

Model Model::load(const fs::path& path) {
  return model_in(path.u8string(), [&] { return read_file(path); });
}

Model Model::from_bytes(std::string_view bytes) {
  return model_in("the model", [&] { return std::string(bytes); });
}

std::string Model::to_bytes() const {
  if (parts_->file) return parts_->file();
  throw std::invalid_argument("only a model that was loaded or trained can be saved");
}

void Model::save(const fs::path& path) const {
  const std::string file = to_bytes();
  const fs::path target = fs::weakly_canonical(path);
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    fail("Cannot save", path, fs::is_directory(old) ? EISDIR : EINVAL);
  }
  // The new file takes the name only once it is whole.
  const fs::path draft =
      target.parent_path() / (".pytsvm-" + std::to_string(std::random_device()()) + ".tmp");
  try {
    errno = 0;
    std::ofstream stream(draft, std::ios::binary);
    if (stream && fs::exists(old)) fs::permissions(draft, old.permissions());
    stream.write(file.data(), static_cast<std::streamsize>(file.size()));
    stream.close();
    if (!stream) fail("Cannot save", path, errno);
    fs::rename(draft, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace pytsvm
