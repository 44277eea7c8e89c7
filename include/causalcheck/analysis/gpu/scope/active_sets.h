#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "causalcheck/analysis/gpu/scope/range.h"
#include "causalcheck/model/scope.h"

namespace causalcheck::gpu::scope {

/// One range for each CTA axis of the launch.
using Region = std::vector<Range>;

/// Exactly the threads that reach a place, in some trip of the loops around it.
struct ActiveSet {
  struct Part {
    Region ctas;
    ThreadSet threads;
    bool operator==(const Part&) const = default;
  };
  /// No CTA is in two parts, and no part is empty.
  std::vector<Part> parts;
  /// The set depends on which lane is elected. The parts show the first choice that is largest.
  bool dependsOnElection = false;

  bool empty() const { return parts.empty(); }
  /// With a grid of unknown size taken at its largest.
  std::uint64_t size() const;
  /// The threads that are active in some CTA.
  ThreadSet threads() const;
};

struct ActiveSets {
  /// One for each list of statements.
  std::vector<ActiveSet> blocks;
  /// For each statement, its list.
  std::vector<std::uint32_t> blockOf;

  const ActiveSet& entering(std::uint32_t statement) const { return blocks[blockOf[statement]]; }
};

/// The launch must be possible. Throws `InputError` if the conditions cut the grid too finely.
ActiveSets findActiveSets(const Design& design);

struct BoxAxis {
  std::string_view name;
  Range range;
  /// It runs to the end of a grid of unknown size.
  bool isOpen = false;
  /// Its one member is the elected lane.
  bool isElected = false;
};
using Box = std::vector<BoxAxis>;

/// The instances of a scope, and the threads in one of them.
struct Split {
  Box inter;
  Box intra;
};

/// The smallest box around the CTAs of some parts, and whether they fill it.
std::pair<Box, bool> ctaBoxOf(std::span<const ActiveSet::Part> parts, const Launch& launch);
/// `laneid`, `warpid` and the CTA axes, if the set is a product of ranges on them.
std::optional<Box> boxOf(const ActiveSet& set, const Launch& launch);
/// Nothing for a warpgroup scope whose warps are not the same range in each warpgroup.
std::optional<Split> splitOf(const Box& box, Group scope);

}  // namespace causalcheck::gpu::scope
