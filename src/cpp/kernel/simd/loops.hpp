#pragma once

// The vectorised loops. They take plain pointers, because an inline function that they shared with
// the rest of the core could be linked in with instructions that the CPU does not have.

#include <cstddef>
#include <cstdint>

namespace pytsvm::simd {

// A panel holds rows packed by feature: entry f of row l is at [f * width + l]. Its width is one
// of these two, so that it is whole vectors on every instruction set.
template <class T>
inline constexpr std::size_t kNarrow = 64 / sizeof(T);
template <class T>
inline constexpr std::size_t kWide = 4 * kNarrow<T>;

template <class T>
struct Row {
  const T* values;
  const std::int32_t* columns;  // null when dense
  std::uint32_t length;
  T offset;  // added to each of the row's dot products
};

// A row, and the line of the tile that takes its results against a panel.
template <class T>
struct Job {
  Row<T> row;
  std::size_t line;
};

template <class T>
struct PanelView {
  const T* values;
  const T* offsets;
  std::size_t n_columns;
  std::size_t width;
  T* tile;  // its lines are `width` long
};

// The rows of one tile: few enough for it to stay in the first-level cache.
inline constexpr std::size_t kTileHeight = 48;

// Two rows are near if ‖x − z‖² is less than this share of ‖x‖² + ‖z‖². A distance from dot
// products then has too few right digits for a square root. certificates/_rounding.py relies on it.
template <class T>
inline constexpr T kNear = T(1) / 256;

// The QP on a working set, for SMO. Each array of T has `stride` entries, a multiple of kNarrow.
template <class T>
struct Block {
  const T* const* lines;  // of K + D, or of K if there is a `ridge`
  // Gives a line that is still null.
  const T* (*make_line)(void* owner, std::size_t i);
  void* owner;
  std::size_t stride;
  const T* diagonal;  // of K + D
  T* residual;        // the negative gradient
  T* cannot_rise;     // 0, or −∞ at the upper bound
  T* cannot_fall;     // 0, or +∞ at the lower bound
  double* beta;
  const double* lower;
  const double* upper;
  const double* ridge;  // D, or null
  // Null, or the factors of ε·|β| in the objective. The masks then hold its slope in place of 0.
  const double* epsilon;
};

struct Steps {
  std::int64_t count;
  bool solved;
  bool unbounded;
  double top = 0, bottom = 0;  // as in Extremes
};

template <class T>
struct Loops {
  // For at most kTileHeight jobs.
  using Products = void (*)(const Job<T>* jobs, std::size_t n_jobs, PanelView<T> panel);
  // x·z plus both offsets. The two give the same bits.
  Products dense_dots;
  Products sparse_dots;
  // −½‖x − z‖², for dense rows.
  Products distances;
  // Replaces the dot products of near rows by the bits that `distances` gives.
  Products redo_near;

  // In place, on a multiple of kNarrow entries: 2^t, 2^−√−t, and two functions of gamma·t + coef0.
  void (*exp2)(T* t, std::size_t count);
  void (*exp2_of_root)(T* t, std::size_t count);
  void (*power)(T* t, std::size_t count, T gamma, T coef0, int degree);
  void (*tanh)(T* t, std::size_t count, T gamma, T coef0);

  // out[l] += Σ coef.values[k] · tile[coef.columns[k] * width + l], for a multiple of kNarrow.
  void (*add_tile)(const Row<T>& coef, const T* tile, std::size_t width, double* out);
  // out[l] += Σ coef[k] · rows[k][from + l], for l < count.
  void (*add_rows)(const T* const* rows, const double* coef, std::size_t n_rows, std::size_t from,
                   std::size_t count, double* out);

  // Σ x·y and y += a·x, in double precision.
  double (*dot)(const T* x, const double* y, std::size_t count);
  void (*axpy)(double a, const T* x, double* y, std::size_t count);
  // Σ (x − centre)·y
  double (*centred_dot)(const T* x, const double* centre, const double* y, std::size_t count);
  bool (*all_finite)(const T* x, std::size_t count);

  // Sets `cannot_rise` and `cannot_fall` from β.
  void (*set_masks)(const Block<T>& block);
  // Takes SMO steps until the violation is at most `tol`, or `most` have been taken.
  Steps (*smo)(const Block<T>& block, T tol, std::int64_t most);
};

struct Path {
  Loops<float> float32;
  Loops<double> float64;
};

// Those of the instruction set in use.
template <class T>
const Loops<T>& loops();

}  // namespace pytsvm::simd
