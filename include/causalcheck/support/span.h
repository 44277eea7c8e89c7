#pragma once

#include <compare>
#include <cstdint>

namespace causalcheck {

/// A range of bytes in one of the files of a `Sources`.
///
/// All files of a `Sources` share one range of positions that starts at 1, so a span names its
/// file too. The default span has no position, and is reported as the design's file.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  constexpr bool known() const { return begin != 0; }
  constexpr bool contains(Span other) const { return begin <= other.begin && other.end <= end; }
  friend constexpr auto operator<=>(Span, Span) = default;
};

}  // namespace causalcheck
