#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/process.h"

namespace causalcheck::bench {

/// The median CPU seconds of each piece of work. The rounds are interleaved, so that a busy
/// machine slows all alike, and short work is repeated until it can be timed.
std::vector<double> medianSeconds(const std::vector<std::function<void()>>& work, int rounds = 5);

/// For each command, the run with the median CPU time, from interleaved rounds. Only the first
/// 64 KiB of its output are kept.
std::vector<test::ProcessResult> medianRuns(const std::vector<std::vector<std::string>>& commands,
                                            int rounds = 5);

/// Keeps the compiler from dropping the computation of `value`.
template <class T>
void keep(const T& value) {
  asm volatile("" : : "g"(&value) : "memory");
}

}  // namespace causalcheck::bench
