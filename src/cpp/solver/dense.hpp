#pragma once

#include <cstddef>

#include "pytsvm/blas.hpp"
#include "runtime/team.hpp"

namespace pytsvm {

// A row-major matrix in memory that something else owns.
template <class T>
struct View {
  T* values;
  std::size_t n_rows;
  std::size_t n_columns;
  std::size_t stride;

  T* row(std::size_t i) const { return values + i * stride; }
  View part(std::size_t top, std::size_t left, std::size_t height, std::size_t width) const {
    return {row(top) + left, height, width, stride};
  }
  View rows(std::size_t top, std::size_t height) const { return part(top, 0, height, n_columns); }
};

// Dense linear algebra as BLAS calls on tiles. The team shares out the tiles, so Ctrl-C is heard
// between them and no result depends on the number of threads.
template <class T>
class Dense {
 public:
  Dense(const Blas& blas, Team& team);

  // c gains scale·a·bᵀ, or scale·aᵀ·b if `inner`, in one call on the calling thread.
  void gemm(T scale, View<T> a, View<T> b, View<T> c, bool inner) const;
  // The lower triangle of c, which is the last rows of a square, gains scale·(last rows of a)·aᵀ.
  void add_outer(T scale, View<T> a, View<T> c) const;
  // The lower triangle of c gains scale·aᵀa.
  void add_inner(T scale, View<T> a, View<T> c) const;

  // Replaces the lower triangle by L, where LLᵀ = a. False if a is not positive definite.
  bool factor(View<T> a) const;
  // The same, where the rows before `first` are already those of L.
  bool factor_from(View<T> a, std::size_t first) const;
  // Replaces each row x of b by L⁻¹x.
  void solve_rows(View<T> l, View<T> b) const;

  // x becomes L⁻¹x, and L⁻ᵀx, in double precision.
  void forward(View<T> l, double* x) const;
  void backward(View<T> l, double* x) const;

 private:
  void syrk(T scale, View<T> a, View<T> c, bool inner) const;
  void trsm(View<T> l, View<T> b) const;
  void add_products(T scale, View<T> a, View<T> c, bool inner) const;

  const BlasRoutines<T>& blas_;
  Team& team_;
};

}  // namespace pytsvm
