#pragma once

#include <cstddef>
#include <memory>

namespace pytsvm {

struct FreeBytes {
  std::size_t size = 0;
  void operator()(void* bytes) const;
};
using Bytes = std::unique_ptr<void, FreeBytes>;

// Aligned to a cache line and not initialised. A large block takes memory only where it is written.
Bytes allocate_bytes(std::size_t size);

template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size) { reserve(size); }

  // Makes room for `size` elements. Growing loses the contents.
  T* reserve(std::size_t size) {
    if (!bytes_ || size * sizeof(T) > bytes_.get_deleter().size) {
      bytes_.reset();
      bytes_ = allocate_bytes(size * sizeof(T));
    }
    return data();
  }

  T* data() const { return static_cast<T*>(bytes_.get()); }
  T& operator[](std::size_t i) const { return data()[i]; }

 private:
  Bytes bytes_;
};

}  // namespace pytsvm
