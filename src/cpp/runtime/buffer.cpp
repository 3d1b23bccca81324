#include "runtime/buffer.hpp"

#include <new>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace pytsvm {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

std::align_val_t alignment(std::size_t size) {
  return std::align_val_t{size >= kHugePage ? kHugePage : kCacheLine};
}

}  // namespace

void FreeBytes::operator()(void* bytes) const { ::operator delete(bytes, alignment(size)); }

Bytes allocate_bytes(std::size_t size) {
  Bytes bytes(::operator new(size, alignment(size)), FreeBytes{size});
#ifdef MADV_HUGEPAGE
  // Faulting in small pages takes longer than computing the kernel values that fill them.
  if (size >= kHugePage) madvise(bytes.get(), size / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
  return bytes;
}

}  // namespace pytsvm
