#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "causalcheck/causal/clock.h"

namespace causalcheck::causal {

/// The bytes [begin, end).
struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  constexpr bool empty() const { return begin >= end; }
  constexpr ByteRange intersection(ByteRange other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  bool operator==(const ByteRange&) const = default;
};

/// An atomic read-modify-write is a `Write` with `peers`.
enum class AccessKind : std::uint8_t { Read, Write };

struct Access {
  ByteRange bytes;
  AccessKind kind = AccessKind::Read;
  /// Whoever knows this step knows that the access is over. Its epoch is at least 1.
  Stamp stamp;
  /// The caller's name for the access, such as an instruction and a trip. Races hand it back.
  std::uint64_t site = 0;
  /// If not 0, accesses with the same `peers` and exactly the same bytes never race each other.
  /// Use one number for all atomic and volatile accesses, or one per value for equal stores.
  std::uint32_t peers = 0;
  /// The access may not really happen, so it never stands in for one that does.
  bool guessed = false;

  bool operator==(const Access&) const = default;
};

/// What is known to have finished when an access starts.
struct Viewpoint {
  std::span<const Epoch> clock;
  /// An agent whose recorded accesses are all known, by program order. It lets the lanes of a warp
  /// share one clock.
  std::optional<Agent> self;
  /// Answers for the agents past the end of `clock`, where a dense clock would be too wide.
  const std::function<bool(Stamp)>* beyond = nullptr;
  /// Optional: a step that knows every recorded access that this viewpoint knows, other than those
  /// with the new access's stamp. Whoever knows that step is then spared the same questions.
  std::optional<Stamp> source;

  /// Does not ask `beyond`, which may be slow.
  bool knowsAtOnce(Stamp stamp) const {
    return stamp.agent == self || (stamp.agent < clock.size() && clock[stamp.agent] >= stamp.epoch);
  }
  bool knows(Stamp stamp) const {
    return knowsAtOnce(stamp) ||
           (stamp.agent >= clock.size() && beyond != nullptr && (*beyond)(stamp));
  }
};

}  // namespace causalcheck::causal
