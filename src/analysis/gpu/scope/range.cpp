#include "causalcheck/analysis/gpu/scope/range.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::scope {
namespace {

__extension__ using Wide = __int128;

/// The k in [0, modulus) with factor * k congruent to target. The two are coprime.
std::int64_t solveCongruence(std::int64_t factor, std::int64_t target, std::int64_t modulus) {
  std::int64_t remainder = modulus;
  std::int64_t nextRemainder = factor % modulus;
  Wide inverse = 0;
  Wide nextInverse = 1;
  while (nextRemainder != 0) {
    const std::int64_t quotient = remainder / nextRemainder;
    remainder = std::exchange(nextRemainder, remainder % nextRemainder);
    inverse = std::exchange(nextInverse, inverse - quotient * nextInverse);
  }
  return floorMod(static_cast<std::int64_t>(inverse * target % modulus), modulus);
}

}  // namespace

std::optional<Range> Range::intersect(std::int64_t low, std::int64_t high) const {
  if (high <= offset || low > last()) return std::nullopt;
  const std::int64_t first = low <= offset ? 0 : (low - offset - 1) / stride + 1;
  const std::int64_t end = std::min(extent, (high - 1 - offset) / stride + 1);
  if (end <= first) return std::nullopt;
  return Range{end - first, offset + stride * first, stride};
}

std::optional<Range> Range::modulo(std::int64_t modulus, std::int64_t residue) const {
  const std::int64_t common = std::gcd(stride, modulus);
  const std::int64_t gap = floorMod(floorMod(residue, modulus) - offset, modulus);
  if (gap % common != 0) return std::nullopt;
  const std::int64_t period = modulus / common;
  const std::int64_t first = solveCongruence(stride / common, gap / common, period);
  if (first >= extent) return std::nullopt;
  return every(period, first);
}

Range Range::every(std::int64_t step, std::int64_t first) const {
  return {(extent - 1 - first) / step + 1, offset + stride * first, saturatedProduct(stride, step)};
}

Range Range::hull(const Range& other) const {
  const std::int64_t step =
      std::gcd(std::gcd(extent > 1 ? stride : 0, other.extent > 1 ? other.stride : 0),
               offset - other.offset);
  const std::int64_t first = std::min(offset, other.offset);
  if (step == 0) return {1, first, 1};
  return {(std::max(last(), other.last()) - first) / step + 1, first, step};
}

}  // namespace causalcheck::gpu::scope
