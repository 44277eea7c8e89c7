#pragma once

#include <cstdint>
#include <vector>

#include "oracles/timeline/program.h"

namespace causalcheck::test {

/// Whether outside code may raise an external semaphore past a signal that is still to come.
enum class Outside : std::uint8_t { TakesTurns, RunsAhead };

/// What can happen in any execution of a program of up to 32 ops.
struct Behaviour {
  bool hangs = false;
  bool signalFails = false;
  bool races = false;
  bool misusesLifetime = false;
  /// Two ops of one round of a collective touch the same bytes, and one writes.
  bool membersShareBytes = false;
  /// For each op, a bit for every op that has always finished once it has, itself included.
  std::vector<std::uint32_t> finishedBy;
};

/// Runs the program on counters, in every order. It knows nothing of graphs or clocks.
Behaviour tryEveryInterleaving(const QueueProgram& program, Outside outside = Outside::TakesTurns);

}  // namespace causalcheck::test
