#pragma once

#include <compare>
#include <cstdint>
#include <optional>

namespace causalcheck::gpu::scope {

/// The numbers offset + stride * i for 0 <= i < extent. None is negative, and there is at least
/// one.
struct Range {
  std::int64_t extent = 1;
  std::int64_t offset = 0;
  std::int64_t stride = 1;

  std::int64_t last() const { return offset + stride * (extent - 1); }
  /// The members in [low, high).
  std::optional<Range> intersect(std::int64_t low, std::int64_t high) const;
  /// The members that are congruent to `residue`. `modulus` is positive. The stride grows even
  /// where one member is left.
  std::optional<Range> modulo(std::int64_t modulus, std::int64_t residue) const;
  /// Every `step`-th member, from member number `first` on.
  Range every(std::int64_t step, std::int64_t first) const;
  /// The smallest range that holds both, with stride 1 if it has one member.
  Range hull(const Range& other) const;

  friend auto operator<=>(const Range&, const Range&) = default;
};

}  // namespace causalcheck::gpu::scope
