// Part of loops.cpp: tiles of kernel values, and their weighted sums.

// A register tile is six rows by as many vectors as leave room for the operands.
constexpr std::size_t kTileRows = 6;
constexpr std::size_t kTileVectors = kRegisters / 8;
// Independent sums that hide the latency of a fused multiply-add.
constexpr std::size_t kChains = 8;

template <class T, std::size_t Width, std::size_t NRows, bool Distance>
XSIMD_INLINE void dense_tile(const Job<T>* jobs, PanelView<T> panel) {
  constexpr std::size_t n_vectors = smaller(NRows == 1 ? kChains : kTileVectors, Width / kLanes<T>);
  const std::size_t length = jobs[0].row.length;
  const T* rows[NRows];
  for (std::size_t r = 0; r < NRows; ++r) rows[r] = jobs[r].row.values;
  for (std::size_t lane = 0; lane < Width; lane += n_vectors * kLanes<T>) {
    Vector<T> sum[NRows][n_vectors];
    for (std::size_t r = 0; r < NRows; ++r) {
      for (std::size_t v = 0; v < n_vectors; ++v) {
        sum[r][v] = Distance ? Vector<T>(0)
                             : load(panel.offsets + lane + v * kLanes<T>) + jobs[r].row.offset;
      }
    }
    for (std::size_t f = 0; f < length; ++f) {
      Vector<T> z[n_vectors];
      for (std::size_t v = 0; v < n_vectors; ++v) {
        z[v] = load(panel.values + f * Width + lane + v * kLanes<T>);
      }
      for (std::size_t r = 0; r < NRows; ++r) {
        const Vector<T> x(rows[r][f]);
        for (std::size_t v = 0; v < n_vectors; ++v) {
          sum[r][v] =
              Distance ? xsimd::fma(x - z[v], x - z[v], sum[r][v]) : xsimd::fma(x, z[v], sum[r][v]);
        }
      }
    }
    for (std::size_t r = 0; r < NRows; ++r) {
      T* out = panel.tile + jobs[r].line * Width + lane;
      for (std::size_t v = 0; v < n_vectors; ++v) {
        (Distance ? sum[r][v] * T(-0.5) : sum[r][v]).store_unaligned(out + v * kLanes<T>);
      }
    }
  }
}

template <class T, std::size_t Width, bool Distance>
void dense_tiles(const Job<T>* jobs, std::size_t n_jobs, PanelView<T> panel) {
  // Differences need a register more than products do.
  constexpr std::size_t n_rows = Distance ? 4 : kTileRows;
  std::size_t j = 0;
  for (; j + n_rows <= n_jobs; j += n_rows) dense_tile<T, Width, n_rows, Distance>(jobs + j, panel);
  for (; j < n_jobs; ++j) dense_tile<T, Width, 1, Distance>(jobs + j, panel);
}

template <class T, bool Distance>
void dense_products(const Job<T>* jobs, std::size_t n_jobs, PanelView<T> panel) {
  if (panel.width == kWide<T>) return dense_tiles<T, kWide<T>, Distance>(jobs, n_jobs, panel);
  dense_tiles<T, kNarrow<T>, Distance>(jobs, n_jobs, panel);
}

// sum[v] += Σ row.values[k] · (vector v of line row.columns[k]), for k in [from, to).
template <class T, std::size_t NVectors>
XSIMD_INLINE void add_lines(const Row<T>& row, std::size_t from, std::size_t to, const T* lines,
                            std::size_t width, Vector<T> (&sum)[NVectors]) {
  for (std::size_t k = from; k < to; ++k) {
    const Vector<T> x(row.values[k]);
    const T* line = lines + static_cast<std::size_t>(row.columns[k]) * width;
    for (std::size_t v = 0; v < NVectors; ++v) {
      sum[v] = xsimd::fma(x, load(line + v * kLanes<T>), sum[v]);
    }
  }
}

template <class T, std::size_t Width, std::size_t NRows>
XSIMD_INLINE void sparse_tile(const Job<T>* jobs, PanelView<T> panel) {
  constexpr std::size_t n_vectors = smaller(kChains, Width / kLanes<T>);
  std::size_t shared = jobs[0].row.length;
  for (std::size_t r = 1; r < NRows; ++r) shared = smaller(shared, jobs[r].row.length);
  for (std::size_t lane = 0; lane < Width; lane += n_vectors * kLanes<T>) {
    Vector<T> sum[NRows][n_vectors];
    for (std::size_t r = 0; r < NRows; ++r) {
      for (std::size_t v = 0; v < n_vectors; ++v) {
        sum[r][v] = load(panel.offsets + lane + v * kLanes<T>) + jobs[r].row.offset;
      }
    }
    for (std::size_t k = 0; k < shared; ++k) {
      for (std::size_t r = 0; r < NRows; ++r) {
        add_lines(jobs[r].row, k, k + 1, panel.values + lane, Width, sum[r]);
      }
    }
    for (std::size_t r = 0; r < NRows; ++r) {
      add_lines(jobs[r].row, shared, jobs[r].row.length, panel.values + lane, Width, sum[r]);
      T* out = panel.tile + jobs[r].line * Width + lane;
      for (std::size_t v = 0; v < n_vectors; ++v) sum[r][v].store_unaligned(out + v * kLanes<T>);
    }
  }
}

template <class T, std::size_t Width>
void sparse_tiles(const Job<T>* jobs, std::size_t n_jobs, PanelView<T> panel) {
  constexpr std::size_t n_rows = smaller(4, kChains / smaller(kChains, Width / kLanes<T>));
  std::size_t j = 0;
  for (; j + n_rows <= n_jobs; j += n_rows) sparse_tile<T, Width, n_rows>(jobs + j, panel);
  for (; j < n_jobs; ++j) sparse_tile<T, Width, 1>(jobs + j, panel);
}

// The lines of a wide panel that stay in the first-level cache together.
constexpr std::size_t kStrip = 80;

// The same sums for a long panel. All rows pass through one strip of it before the next, since
// fetching a line from the second-level cache takes several times as long as using it.
template <class T>
void sparse_strips(const Job<T>* jobs, std::size_t n_jobs, PanelView<T> panel) {
  constexpr std::size_t width = kWide<T>;
  constexpr std::size_t n_vectors = smaller(kChains, width / kLanes<T>);
  for (std::size_t lane = 0; lane < width; lane += n_vectors * kLanes<T>) {
    std::size_t done[kTileHeight] = {};
    for (std::size_t left = 0; left < panel.n_columns; left += kStrip) {
      const auto right = static_cast<std::int32_t>(left + kStrip);
      for (std::size_t j = 0; j < n_jobs; ++j) {
        const Row<T> row = jobs[j].row;
        T* out = panel.tile + jobs[j].line * width + lane;
        Vector<T> sum[n_vectors];
        for (std::size_t v = 0; v < n_vectors; ++v) {
          sum[v] = left == 0 ? load(panel.offsets + lane + v * kLanes<T>) + row.offset
                             : load(out + v * kLanes<T>);
        }
        std::size_t k = done[j];
        for (; k < row.length && row.columns[k] < right; ++k) {
          add_lines(row, k, k + 1, panel.values + lane, width, sum);
        }
        done[j] = k;
        // So many rows at once are more than a hardware prefetcher follows.
        for (std::size_t ahead = 8; ahead < 40; ahead += kNarrow<T>)
          prefetch(row.values, k + ahead);
        for (std::size_t ahead = 8; ahead < 40; ahead += 16) prefetch(row.columns, k + ahead);
        for (std::size_t v = 0; v < n_vectors; ++v) sum[v].store_unaligned(out + v * kLanes<T>);
      }
    }
  }
}

template <class T>
void sparse_dots(const Job<T>* jobs, std::size_t n_jobs, PanelView<T> panel) {
  if (panel.width != kWide<T>) return sparse_tiles<T, kNarrow<T>>(jobs, n_jobs, panel);
  std::size_t n_entries = 0;
  if (panel.n_columns > 2 * kStrip) {
    for (std::size_t j = 0; j < n_jobs; ++j) n_entries += jobs[j].row.length;
  }
  // Strips pay once a line is used several times.
  if (n_entries > 4 * panel.n_columns) return sparse_strips(jobs, n_jobs, panel);
  sparse_tiles<T, kWide<T>>(jobs, n_jobs, panel);
}

template <class T, std::size_t Width>
void redo_near_line(const Row<T>& row, PanelView<T> panel, T* line) {
  constexpr std::size_t n_vectors = smaller(kChains, Width / kLanes<T>);
  for (std::size_t lane = 0; lane < Width; lane += n_vectors * kLanes<T>) {
    Vector<T> sum[n_vectors];
    for (auto& vector : sum) vector = Vector<T>(0);
    std::size_t k = 0;
    for (std::size_t f = 0; f < panel.n_columns; ++f) {
      const bool is_stored = row.columns == nullptr ||
                             (k < row.length && static_cast<std::size_t>(row.columns[k]) == f);
      const Vector<T> x(is_stored ? row.values[k++] : T(0));
      for (std::size_t v = 0; v < n_vectors; ++v) {
        const auto difference = x - load(panel.values + f * Width + lane + v * kLanes<T>);
        sum[v] = xsimd::fma(difference, difference, sum[v]);
      }
    }
    for (std::size_t v = 0; v < n_vectors; ++v) {
      const std::size_t at = lane + v * kLanes<T>;
      const auto apart = load(line + at) <= (load(panel.offsets + at) + row.offset) * kNear<T>;
      xsimd::select(apart, load(line + at), sum[v] * T(-0.5)).store_unaligned(line + at);
    }
  }
}

template <class T, std::size_t Width>
void redo_near_lines(const Job<T>* jobs, std::size_t n_jobs, PanelView<T> panel) {
  // A quick test for whole lines, which errs on the side of looking closer.
  const Vector<T> share(T(1.01) * kNear<T>);
  for (std::size_t j = 0; j < n_jobs; ++j) {
    const Row<T>& row = jobs[j].row;
    T* line = panel.tile + jobs[j].line * Width;
    auto nearest = xsimd::fnma(share, load(panel.offsets), load(line));
    for (std::size_t at = kLanes<T>; at < Width; at += kLanes<T>) {
      nearest = xsimd::max(nearest, xsimd::fnma(share, load(panel.offsets + at), load(line + at)));
    }
    if (xsimd::any(nearest >= share * row.offset)) redo_near_line<T, Width>(row, panel, line);
  }
}

template <class T>
void redo_near(const Job<T>* jobs, std::size_t n_jobs, PanelView<T> panel) {
  if (panel.width == kWide<T>) return redo_near_lines<T, kWide<T>>(jobs, n_jobs, panel);
  redo_near_lines<T, kNarrow<T>>(jobs, n_jobs, panel);
}

// 2^f = 1 + f·q(f) on [−½, ½], with q interpolated at Chebyshev points to the type's precision.
// Results stop falling at 2^floor, so that their products are never subnormal, which is slow.
template <class T>
struct Exp2;

template <>
struct Exp2<float> {
  using Integer = std::uint32_t;
  static constexpr int mantissa_bits = 23;
  static constexpr float floor = -60;
  static constexpr float q[] = {1.545316294512069e-4f, 1.3390863364671234e-3f,
                                9.618082557277852e-3f, 5.550357114219078e-2f,
                                0.24022650760568126f,  0.6931471880262288f};
};

template <>
struct Exp2<double> {
  using Integer = std::uint64_t;
  static constexpr int mantissa_bits = 52;
  static constexpr double floor = -500;
  static constexpr double q[] = {
      4.4549605981865186e-10, 7.072585949269223e-09, 1.0178062445845774e-07, 1.321544258792169e-06,
      1.525273382983612e-05,  1.540353044173605e-04, 1.3333558146416936e-03, 9.618129107606888e-03,
      5.55041086648216e-02,   0.24022650695910097,   0.6931471805599453};
};

// Half the work of a general exp: the argument is in base 2 already, and is never large.
template <class T, std::size_t NVectors>
XSIMD_INLINE void exp2_vectors(T* t) {
  using Integer = typename Exp2<T>::Integer;
  constexpr std::size_t n_terms = sizeof(Exp2<T>::q) / sizeof(T);
  // Adding this rounds to an integer, and leaves that integer in the lowest bits.
  const Vector<T> shifter(T(1.5) * T(Integer{1} << Exp2<T>::mantissa_bits));
  Vector<T> rounded[NVectors], fraction[NVectors], sum[NVectors];
  for (std::size_t v = 0; v < NVectors; ++v) {
    const auto x = xsimd::max(load(t + v * kLanes<T>), Vector<T>(Exp2<T>::floor));
    rounded[v] = x + shifter;
    fraction[v] = x - (rounded[v] - shifter);
    sum[v] = Vector<T>(Exp2<T>::q[0]);
  }
  for (std::size_t k = 1; k < n_terms; ++k) {
    const Vector<T> term(Exp2<T>::q[k]);
    for (std::size_t v = 0; v < NVectors; ++v) sum[v] = xsimd::fma(sum[v], fraction[v], term);
  }
  for (std::size_t v = 0; v < NVectors; ++v) {
    const auto mantissa = xsimd::fma(sum[v], fraction[v], Vector<T>(1));
    const auto exponent = xsimd::bitwise_cast<Integer>(rounded[v]) << Exp2<T>::mantissa_bits;
    xsimd::bitwise_cast<T>(xsimd::bitwise_cast<Integer>(mantissa) + exponent)
        .store_unaligned(t + v * kLanes<T>);
  }
}

template <class T>
void exp2_all(T* t, std::size_t count) {
  constexpr std::size_t step = 4 * kLanes<T>;
  std::size_t i = 0;
  for (; i + step <= count; i += step) exp2_vectors<T, 4>(t + i);
  for (; i < count; i += kLanes<T>) exp2_vectors<T, 1>(t + i);
}

// The roots are taken some way ahead of the powers, so that the divider works beside the adders.
template <class T>
void exp2_of_roots(T* t, std::size_t count) {
  constexpr std::size_t step = 4 * kLanes<T>;
  constexpr std::size_t lead = 3 * step;
  const auto take_root = [t](std::size_t i) {
    (-xsimd::sqrt(-load(t + i))).store_unaligned(t + i);
  };
  for (std::size_t i = 0; i < smaller(count, lead); i += kLanes<T>) take_root(i);
  std::size_t done = 0;
  for (; done + lead + step <= count; done += step) {
    for (std::size_t v = 0; v < 4; ++v) take_root(done + lead + v * kLanes<T>);
    exp2_vectors<T, 4>(t + done);
  }
  for (std::size_t i = done + lead; i < count; i += kLanes<T>) take_root(i);
  exp2_all(t + done, count - done);
}

template <class T>
void power_all(T* t, std::size_t count, T gamma, T coef0, int degree) {
  for (std::size_t i = 0; i < count; i += kLanes<T>) {
    auto square = load(t + i) * gamma + coef0;
    Vector<T> product(1);
    for (int bits = degree; bits > 0; bits /= 2, square *= square) {
      if (bits % 2 == 1) product *= square;
    }
    product.store_unaligned(t + i);
  }
}

template <class T>
void tanh_all(T* t, std::size_t count, T gamma, T coef0) {
  for (std::size_t i = 0; i < count; i += kLanes<T>) {
    xsimd::tanh(load(t + i) * gamma + coef0).store_unaligned(t + i);
  }
}

template <class T, std::size_t Width>
XSIMD_INLINE void add_tile_part(const Row<T>& coef, const T* tile, std::size_t width, double* out) {
  constexpr std::size_t n_vectors = smaller(kChains, Width / kLanes<T>);
  for (std::size_t lane = 0; lane < Width; lane += n_vectors * kLanes<T>) {
    Vector<T> sum[n_vectors];
    for (auto& vector : sum) vector = Vector<T>(0);
    add_lines(coef, 0, coef.length, tile + lane, width, sum);
    for (std::size_t v = 0; v < n_vectors; ++v) add_to<T>(out + lane + v * kLanes<T>, sum[v]);
  }
}

template <class T>
void add_tile(const Row<T>& coef, const T* tile, std::size_t width, double* out) {
  std::size_t l = 0;
  for (; l + kWide<T> <= width; l += kWide<T>) {
    add_tile_part<T, kWide<T>>(coef, tile + l, width, out + l);
  }
  for (; l < width; l += kNarrow<T>) add_tile_part<T, kNarrow<T>>(coef, tile + l, width, out + l);
}
