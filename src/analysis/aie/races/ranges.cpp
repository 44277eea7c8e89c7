#include "analysis/aie/races/ranges.h"

#include <algorithm>
#include <cstdlib>

namespace causalcheck::aie::engine {
namespace {

/// Positions count bits. With every number below this, no sum or product of two overflows.
constexpr std::int64_t kLargest = std::int64_t{1} << 46;
constexpr std::int64_t kMostRanges = 1 << 18;

struct Level {
  std::int64_t stride;
  std::int64_t size;
  auto operator<=>(const Level&) const = default;
};

bool isSmall(std::int64_t number) { return number > -kLargest && number < kLargest; }

bool boundByBuffer(std::vector<causal::ByteRange>& ranges) {
  ranges.assign(1, {0, kLargest});
  return false;
}

causal::ByteRange bytesOf(std::int64_t bit, std::int64_t bits) {
  return {static_cast<std::uint64_t>(bit / 8), static_cast<std::uint64_t>((bit + bits + 7) / 8)};
}

}  // namespace

bool findRanges(const Footprint& footprint, bool isDescriptor, std::int64_t shift,
                std::vector<causal::ByteRange>& ranges) {
  const std::int64_t unit = footprint.pattern->strideBits;
  if (!isSmall(footprint.offset) || !isSmall(footprint.bytes) || footprint.bytes < 0 ||
      !isSmall(footprint.pattern->shift) || unit <= 0 || !isSmall(shift) ||
      std::abs(shift) > kLargest / unit) {
    return boundByBuffer(ranges);
  }
  const bool stepsByElement = isDescriptor && !footprint.dimensions.empty();
  std::int64_t start = (footprint.offset + footprint.pattern->shift) * 8 + shift * unit;
  std::int64_t block = stepsByElement ? unit : footprint.bytes * 8;
  double volume = static_cast<double>(block);
  std::vector<Level> levels;
  for (const auto& [size, stride] : footprint.dimensions) {
    if (size < 1 || !isSmall(size) || !isSmall(stride) ||
        std::abs(stride) > kLargest / unit / size) {
      return boundByBuffer(ranges);
    }
    volume *= static_cast<double>(size);
    if (stride < 0) start += (size - 1) * stride * unit;
    if (size > 1 && stride != 0) levels.push_back({std::abs(stride) * unit, size});
  }
  if (start < 0) return boundByBuffer(ranges);
  // A descriptor that is shorter than its pattern stops early.
  const bool isWhole = !stepsByElement || volume <= static_cast<double>(footprint.bytes * 8);

  std::ranges::sort(levels);
  auto level = levels.begin();
  for (; level != levels.end() && level->stride <= block; ++level) {
    block += (level->size - 1) * level->stride;
  }
  std::vector<std::int64_t> starts{start};
  for (; level != levels.end(); ++level) {
    if (level->size > kMostRanges / std::ssize(starts)) return boundByBuffer(ranges);
    const std::size_t inner = starts.size();
    for (std::int64_t step = 1; step != level->size; ++step) {
      for (std::size_t at = 0; at != inner; ++at)
        starts.push_back(starts[at] + step * level->stride);
    }
  }
  ranges.clear();
  for (const std::int64_t bit : starts) ranges.push_back(bytesOf(bit, block));
  return isWhole;
}

}  // namespace causalcheck::aie::engine
