#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "causalcheck/model/kernel.h"

// Each of these follows the definitions to the letter, and shares no code with the analysis.
namespace causalcheck::kernel {

using OpPair = std::pair<std::size_t, std::size_t>;

/// zyx's precedence edges, with every op tied to every control op that it may not pass.
std::vector<OpPair> allPairsEdges(const Kernel& kernel);
/// zyx's order from those edges, with a binary heap. Nothing if they have a cycle.
std::optional<Order> allPairsOrder(const Kernel& kernel);

/// The ids of all rules that `order` breaks, from a look at every pair of ops.
std::set<std::string> rulesBrokenBy(const Kernel& kernel, const Order& order);

/// Runs one thread on inputs made from `seed`, as written and in `order`, and says what differs:
/// memory at a barrier, an asm or the end, FIFO traffic, or an op that may fault on new operands.
/// The result is empty if nothing does. At each barrier, other threads change shared memory.
std::string differenceInRun(const Kernel& kernel, const Order& order, std::uint64_t seed);

}  // namespace causalcheck::kernel
