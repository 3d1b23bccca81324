// Part of loops.cpp: sums along stored rows.

template <class T>
void axpy(double a, const T* x, double* y, std::size_t count) {
  std::size_t i = 0;
  for (; i + kLanes<double> <= count; i += kLanes<double>) {
    xsimd::fma(Vector<double>(a), load_double(x + i), load(y + i)).store_unaligned(y + i);
  }
  for (; i < count; ++i) y[i] += a * x[i];
}

template <class T>
void add_rows(const T* const* rows, const double* coef, std::size_t n_rows, std::size_t from,
              std::size_t count, double* out) {
  // As many streams as a hardware prefetcher follows well.
  constexpr std::size_t group = 8;
  std::size_t k = 0;
  for (; k + group <= n_rows; k += group) {
    const T* row[group];
    Vector<T> scale[group];
    for (std::size_t r = 0; r < group; ++r) {
      row[r] = rows[k + r] + from;
      scale[r] = Vector<T>(static_cast<T>(coef[k + r]));
    }
    std::size_t l = 0;
    for (; l + kLanes<T> <= count; l += kLanes<T>) {
      Vector<T> sum(0);
      for (std::size_t r = 0; r < group; ++r) sum = xsimd::fma(scale[r], load(row[r] + l), sum);
      add_to<T>(out + l, sum);
    }
    for (; l < count; ++l) {
      for (std::size_t r = 0; r < group; ++r) out[l] += coef[k + r] * row[r][l];
    }
  }
  for (; k < n_rows; ++k) axpy(coef[k], rows[k] + from, out, count);
}

template <class T, bool Centred>
XSIMD_INLINE double shifted_dot(const T* x, const double* centre, const double* y,
                                std::size_t count) {
  constexpr std::size_t lanes = kLanes<double>;
  const auto add = [&](std::size_t i, Vector<double> sum) {
    if constexpr (Centred)
      return xsimd::fma(load_double(x + i) - load(centre + i), load(y + i), sum);
    return xsimd::fma(load_double(x + i), load(y + i), sum);
  };
  Vector<double> sums[4] = {0.0, 0.0, 0.0, 0.0};
  std::size_t i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes) {
    for (std::size_t v = 0; v < 4; ++v) sums[v] = add(i + v * lanes, sums[v]);
  }
  for (; i + lanes <= count; i += lanes) sums[0] = add(i, sums[0]);
  double sum = xsimd::reduce_add((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < count; ++i) sum += (Centred ? x[i] - centre[i] : x[i]) * y[i];
  return sum;
}

template <class T>
double dot(const T* x, const double* y, std::size_t count) {
  return shifted_dot<T, false>(x, nullptr, y, count);
}

template <class T>
double centred_dot(const T* x, const double* centre, const double* y, std::size_t count) {
  return shifted_dot<T, true>(x, centre, y, count);
}

// x·0 is 0 for a finite x, and NaN for any other.
template <class T>
bool all_finite(const T* x, std::size_t count) {
  Vector<T> zeros(0);
  std::size_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) zeros += load(x + i) * T(0);
  T zero = xsimd::reduce_add(zeros);
  for (; i < count; ++i) zero += x[i] * T(0);
  return zero == 0;
}
