#include "solver/dense.hpp"

#include <algorithm>
#include <type_traits>
#include <vector>

#include "kernel/simd/loops.hpp"
#include "runtime/span.hpp"

namespace pytsvm {
namespace {

// Large enough for BLAS to run near its peak, and small enough to share out evenly.
constexpr std::size_t kTile = 512;
constexpr std::size_t kPanel = 256;
// BLAS solves triangles several times more slowly than it multiplies, so they are kept this small.
constexpr std::size_t kTriangle = 64;

template <class T>
constexpr double kCyclesPerProduct = sizeof(T) / 64.0;

// An argument of a Fortran routine, alive until the end of the call.
class Int {
 public:
  explicit Int(std::size_t value) : value_(static_cast<std::int64_t>(value)) {}
  operator const std::int64_t*() const { return &value_; }

 private:
  std::int64_t value_;
};

template <class T>
const BlasRoutines<T>& routines(const Blas& blas) {
  if constexpr (std::is_same_v<T, float>) {
    return blas.float32;
  } else {
    return blas.float64;
  }
}

}  // namespace

template <class T>
Dense<T>::Dense(const Blas& blas, Team& team) : blas_(routines<T>(blas)), team_(team) {}

// Fortran sees the transpose of each matrix, so a lower triangle is its upper one.

template <class T>
void Dense<T>::gemm(T scale, View<T> a, View<T> b, View<T> c, bool inner) const {
  const T one = 1;
  blas_.gemm(inner ? "N" : "T", inner ? "T" : "N", Int(c.n_columns), Int(c.n_rows),
             Int(inner ? a.n_rows : a.n_columns), &scale, b.values, Int(b.stride), a.values,
             Int(a.stride), &one, c.values, Int(c.stride));
}

template <class T>
void Dense<T>::syrk(T scale, View<T> a, View<T> c, bool inner) const {
  const T one = 1;
  blas_.syrk("U", inner ? "N" : "T", Int(c.n_rows), Int(inner ? a.n_rows : a.n_columns), &scale,
             a.values, Int(a.stride), &one, c.values, Int(c.stride));
}

template <class T>
void Dense<T>::trsm(View<T> l, View<T> b) const {
  const std::size_t n = l.n_rows;
  if (n <= kTriangle) {
    const T one = 1;
    return blas_.trsm("L", "U", "T", "N", Int(n), Int(b.n_rows), &one, l.values, Int(l.stride),
                      b.values, Int(b.stride));
  }
  const std::size_t half = round_up(n / 2, kTriangle);
  const View<T> left = b.part(0, 0, b.n_rows, half);
  const View<T> right = b.part(0, half, b.n_rows, n - half);
  trsm(l.part(0, 0, half, half), left);
  for (std::size_t from = 0; from < n - half; from += 4 * kTile) {
    team_.check();
    const std::size_t count = std::min(4 * kTile, n - half - from);
    gemm(-1, left, l.part(half + from, 0, count, half), right.part(0, from, b.n_rows, count),
         false);
  }
  trsm(l.part(half, half, n - half, n - half), right);
}

template <class T>
void Dense<T>::add_products(T scale, View<T> a, View<T> c, bool inner) const {
  const std::size_t depth = inner ? a.n_rows : a.n_columns;
  if (depth == 0 || c.n_rows == 0) return;
  struct Tile {
    std::size_t top, left, height, width;
  };
  // The diagonal of c starts in this column.
  const std::size_t shift = c.n_columns - c.n_rows;
  const std::size_t side = round_up(n_pieces(c.n_rows, n_pieces(c.n_rows, kTile)), 16);
  std::vector<Tile> tiles;
  for (std::size_t top = 0; top < c.n_rows; top += side) {
    for (std::size_t left = 0; left < shift + top; left += kTile) {
      tiles.push_back(
          {top, left, std::min(side, c.n_rows - top), std::min(kTile, shift + top - left)});
    }
  }
  for (std::size_t top = 0; top < c.n_rows; top += side) {
    const std::size_t height = std::min(side, c.n_rows - top);
    tiles.push_back({top, shift + top, height, height});
  }
  const auto operand = [&](std::size_t first, std::size_t count) {
    return inner ? a.part(0, first, depth, count) : a.rows(first, count);
  };
  const double n_products = static_cast<double>(c.n_rows * (shift + c.n_rows / 2) * depth);
  team_.run(tiles.size(), kCyclesPerProduct<T> * n_products, [&](std::size_t task, std::size_t) {
    const Tile tile = tiles[task];
    const View<T> out = c.part(tile.top, tile.left, tile.height, tile.width);
    const View<T> tall = operand(shift + tile.top, tile.height);
    if (tile.left == shift + tile.top) return syrk(scale, tall, out, inner);
    gemm(scale, tall, operand(tile.left, tile.width), out, inner);
  });
}

template <class T>
void Dense<T>::add_outer(T scale, View<T> a, View<T> c) const {
  add_products(scale, a, c, false);
}

template <class T>
void Dense<T>::add_inner(T scale, View<T> a, View<T> c) const {
  add_products(scale, a, c, true);
}

template <class T>
bool Dense<T>::factor(View<T> a) const {
  const std::size_t n = a.n_rows;
  if (n <= 2 * kTriangle) {
    std::int64_t info = 0;
    if (n > 0) blas_.potrf("U", Int(n), a.values, Int(a.stride), &info);
    for (std::size_t i = 0; i < n && info == 0; ++i) info = !(a.row(i)[i] > 0);
    return info == 0;
  }
  const std::size_t half = round_up(n / 2, kTriangle);
  return factor(a.part(0, 0, half, half)) && factor_from(a, half);
}

template <class T>
bool Dense<T>::factor_from(View<T> a, std::size_t first) const {
  const std::size_t n_rest = a.n_rows - first;
  if (n_rest == 0) return true;
  const View<T> below = a.part(first, 0, n_rest, first);
  const View<T> rest = a.part(first, first, n_rest, n_rest);
  solve_rows(a.part(0, 0, first, first), below);
  add_outer(-1, below, rest);
  return factor(rest);
}

template <class T>
void Dense<T>::solve_rows(View<T> l, View<T> b) const {
  if (b.n_rows == 0 || l.n_rows == 0) return;
  // An even number of tasks, since two threads is the commonest case in which balance matters.
  const std::size_t height = round_up(n_pieces(b.n_rows, 2 * n_pieces(b.n_rows, 3 * kPanel)), 16);
  team_.run(n_pieces(b.n_rows, height),
            kCyclesPerProduct<T> * static_cast<double>(b.n_rows * l.n_rows * l.n_rows / 2),
            [&](std::size_t task, std::size_t) {
              trsm(l, b.rows(task * height, std::min(height, b.n_rows - task * height)));
            });
}

template <class T>
void Dense<T>::forward(View<T> l, double* x) const {
  const auto dot = simd::loops<T>().dot;
  for (std::size_t i = 0; i < l.n_rows; ++i) {
    if (i % kPanel == 0) team_.check();
    x[i] = (x[i] - dot(l.row(i), x, i)) / l.row(i)[i];
  }
}

template <class T>
void Dense<T>::backward(View<T> l, double* x) const {
  const auto axpy = simd::loops<T>().axpy;
  for (std::size_t i = l.n_rows; i-- > 0;) {
    if (i % kPanel == 0) team_.check();
    x[i] /= l.row(i)[i];
    axpy(-x[i], l.row(i), x, i);
  }
}

template class Dense<float>;
template class Dense<double>;

}  // namespace pytsvm
