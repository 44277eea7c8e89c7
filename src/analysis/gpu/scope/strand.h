#pragma once

#include <cstdint>
#include <vector>

#include "causalcheck/support/lanes.h"

namespace causalcheck::gpu::scope {

/// An `if`, scope or loop that a strand is inside.
struct Frame {
  std::uint32_t statement = 0;
  /// Of the branch or body that is being run.
  std::uint32_t end = 0;
  /// The warp's lanes that reach the statement, and those of them that are still to run its `else`.
  LaneMask entering = 0;
  LaneMask otherwise = 0;
  bool operator==(const Frame&) const = default;
};

/// Conditions depend on ids and counters only, so which lanes of a warp reach a statement is known
/// however far each of them has got.
struct Position {
  std::uint32_t next = 0;
  /// All lanes of the warp that run `next` in this trip, whichever strand they are in.
  LaneMask reaching = 0;
  std::vector<Frame> frames;
  /// One for each loop among the frames.
  std::vector<std::int64_t> counters;
  bool operator==(const Position&) const = default;
};

/// Lanes of one warp that go through the program together, sitting out the branches of the others.
/// It splits only where some of its lanes have to wait.
struct Strand {
  LaneMask lanes = 0;
  Position at;
};

/// For each warp.
using Strands = std::vector<std::vector<Strand>>;

}  // namespace causalcheck::gpu::scope
