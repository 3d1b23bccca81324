#include "kernel/one_row.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace pytsvm {
namespace {

constexpr std::size_t kNarrow = simd::kNarrow<double>;
constexpr std::size_t kWide = simd::kWide<double>;
// Kernel values are computed this many at a time: whole panels, and whole tiles.
constexpr std::size_t kChunk = 2 * std::lcm(kWide, kTileHeight);
// Sparse terms and coefficients are not packed if that would multiply their size by more.
constexpr std::size_t kMostGrowth = 16;

std::size_t packed_width(Span<Coefficients<double>::Part> parts) {
  return round_up(parts.size(), kNarrow);
}

bool is_worth_packing(const KernelLayout& layout, const Points<double>& terms,
                      const Coefficients<double>& coef) {
  if (layout.inverted) return false;
  std::size_t stored = 0;
  std::size_t packed = round_up(terms.size(), kWide) * layout.n_columns;
  for (std::size_t j = 0; j < terms.size(); ++j) stored += terms[j].length;
  for (std::size_t tile = 0; tile < n_pieces(terms.size(), kTileHeight); ++tile) {
    for (const auto& part : coef.of_tile(tile)) stored += part.terms.length;
    packed += kTileHeight * packed_width(coef.of_tile(tile));
  }
  return packed <= kMostGrowth * stored;
}

template <class T>
T* zeroed(Buffer<T>& buffer, std::size_t size) {
  std::fill_n(buffer.reserve(size), size, T(0));
  return buffer.data();
}

}  // namespace

struct OneRowSums::Packed {
  Packed(const KernelLayout& layout, const Points<double>& terms, const Coefficients<double>& coef)
      : counting(index_range(0, std::max(layout.n_columns, kTileHeight))),
        has_far_term(n_pieces(terms.size(), kWide)) {
    zeroed(panels, round_up(terms.size(), kWide) * layout.n_columns);
    zeroed(offsets, round_up(terms.size(), kWide));
    for (std::size_t j = 0; j < terms.size(); ++j) {
      const simd::Row<double>& term = terms[j];
      double* lane = &panels[j / kWide * kWide * layout.n_columns + j % kWide];
      for (std::size_t k = 0; k < term.length; ++k) {
        lane[(term.columns ? term.columns[k] : k) * kWide] = term.values[k];
      }
      offsets[j] = term.offset;
      if (Points<double>::is_far(term)) has_far_term[j / kWide] = true;
    }

    const std::size_t n_tiles = n_pieces(terms.size(), kTileHeight);
    std::size_t size = 0;
    for (std::size_t tile = 0; tile < n_tiles; ++tile) {
      size += kTileHeight * packed_width(coef.of_tile(tile));
    }
    double* block = zeroed(coefficients, size);
    for (std::size_t tile = 0; tile < n_tiles; ++tile) {
      const auto parts = coef.of_tile(tile);
      const std::size_t width = packed_width(parts);
      for (std::size_t lane = 0; lane < parts.size(); ++lane) {
        const simd::Row<double>& part = parts[lane].terms;
        for (std::size_t k = 0; k < part.length; ++k) {
          block[part.columns[k] * width + lane] = part.values[k];
        }
      }
      block += kTileHeight * width;
    }
  }

  std::vector<Index> counting;  // 0, 1, 2, ...
  std::vector<bool> has_far_term;
  Buffer<double> panels;  // of kWide terms each
  Buffer<double> offsets;
  // For each tile, a line for each of its terms and a lane for each sum that it adds to.
  Buffer<double> coefficients;
};

struct OneRowSums::Scratch {
  Panel<double> panel;
  Points<double> row;
  Buffer<double> dense_row;
  Buffer<double> sums;
  Buffer<double> tile_sums;
};

OneRowSums::OneRowSums(const KernelLayout& layout, const Points<double>& terms,
                       const Coefficients<double>& coef)
    : layout_(layout), terms_(terms), coef_(coef) {}

OneRowSums::~OneRowSums() = default;

const OneRowSums::Packed* OneRowSums::packed() const {
  if (!is_decided_) {
    const std::lock_guard lock(packing_);
    if (!is_decided_ && is_worth_packing(layout_, terms_, coef_)) {
      packed_ = std::make_unique<const Packed>(layout_, terms_, coef_);
    }
    is_decided_ = true;
  }
  return packed_.get();
}

void OneRowSums::add(const Rows& row, double* out) const {
  thread_local const auto kept = std::make_unique<Scratch>();
  Scratch& scratch = *kept;
  scratch.row.assign(layout_, row);
  if (terms_.size() == 0) return;
  const double* sums = zeroed(scratch.sums, coef_.n_outputs());
  if (const Packed* copy = packed()) {
    sum_packed(*copy, scratch);
  } else {
    sum_unpacked(row, scratch);
  }
  for (std::size_t c = 0; c < coef_.n_outputs(); ++c) out[c] += sums[c];
}

void OneRowSums::sum_packed(const Packed& packed, Scratch& scratch) const {
  const auto& loops = simd::loops<double>();
  const std::size_t n_columns = layout_.n_columns;
  // The loop for sparse rows keeps more sums in flight than the one for dense rows.
  simd::Row<double> sparse = scratch.row[0];
  if (!sparse.columns) sparse.columns = packed.counting.data();
  double* unpacked = zeroed(scratch.dense_row, n_columns);
  for (std::size_t k = 0; k < sparse.length; ++k) unpacked[sparse.columns[k]] = sparse.values[k];
  const simd::Row<double> dense{unpacked, nullptr, static_cast<std::uint32_t>(n_columns), 0};

  const auto fill_products = [&](std::size_t first, double* products) {
    simd::PanelView<double> panel{packed.panels.data() + first * n_columns, &packed.offsets[first],
                                  n_columns, kWide, products};
    const simd::Job<double> dots{sparse, 0};
    loops.sparse_dots(&dots, 1, panel);
    if (layout_.kernel.type == KernelType::laplace) loops.redo_near(&dots, 1, panel);
    if (!packed.has_far_term[first / kWide]) return;
    double distances[kWide];
    panel.tile = distances;
    const simd::Job<double> differences{dense, 0};
    loops.distances(&differences, 1, panel);
    for (std::size_t lane = 0; lane < std::min(kWide, terms_.size() - first); ++lane) {
      if (Points<double>::is_far(terms_[first + lane])) products[lane] = distances[lane];
    }
  };

  double* tile_sums = scratch.tile_sums.reserve(round_up(coef_.n_outputs(), kNarrow));
  const double* block = packed.coefficients.data();
  alignas(64) double values[kChunk];
  for (std::size_t first = 0; first < terms_.size(); first += kChunk) {
    const std::size_t count = std::min(kChunk, terms_.size() - first);
    for (std::size_t at = 0; at < count; at += kWide) fill_products(first + at, values + at);
    apply_kernel(layout_.kernel, values, round_up(count, kNarrow));
    for (std::size_t at = 0; at < count; at += kTileHeight) {
      const auto parts = coef_.of_tile((first + at) / kTileHeight);
      const std::size_t width = packed_width(parts);
      const auto height = static_cast<std::uint32_t>(std::min(kTileHeight, count - at));
      std::fill_n(tile_sums, width, 0.0);
      loops.add_tile({values + at, packed.counting.data(), height, 0}, block, width, tile_sums);
      for (std::size_t lane = 0; lane < parts.size(); ++lane) {
        scratch.sums[parts[lane].output] += tile_sums[lane];
      }
      block += kTileHeight * width;
    }
  }
}

// As Blocks::add does it, with one lane in use.
void OneRowSums::sum_unpacked(const Rows& row, Scratch& scratch) const {
  const auto add_tile = simd::loops<double>().add_tile;
  const Index only = 0;
  scratch.panel.reserve(layout_, layout_.most_entries(row));
  scratch.panel.pack(layout_, scratch.row, {&only, 1});
  Index lines[kTileHeight];
  for (std::size_t first = 0; first < terms_.size(); first += kTileHeight) {
    const std::size_t height = std::min(kTileHeight, terms_.size() - first);
    std::iota(lines, lines + height, static_cast<Index>(first));
    const double* tile = scratch.panel.tile({terms_, {lines, height}});
    for (const auto& part : coef_.of_tile(first / kTileHeight)) {
      double lanes[kNarrow] = {};
      add_tile(part.terms, tile, kNarrow, lanes);
      scratch.sums[part.output] += lanes[0];
    }
  }
}

}  // namespace pytsvm
