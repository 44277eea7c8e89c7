#include "analysis/gpu/scope/steady_state.h"

#include <algorithm>

namespace causalcheck::gpu::scope {
namespace {

/// The run gets this many times the work of a look at its state, before the next look.
constexpr std::uint64_t kWorkPerLook = 8;
constexpr std::int64_t kTripsWorthSkipping = 4096;
constexpr std::size_t kMaxRememberedStates = 16384;

/// For each statement, the most trips that a nest of loops through it makes in all.
std::vector<std::int64_t> tripsOfNests(const std::vector<Statement>& statements) {
  std::vector<std::int64_t> trips;
  trips.reserve(statements.size());
  for (const Statement& statement : statements) {
    trips.push_back(saturatedProduct(statement.parent ? trips[*statement.parent] : 1,
                                     statement.op == Op::Loop ? statement.trips : 1));
  }
  for (std::size_t number = statements.size(); number-- > 0;) {
    if (const auto parent = statements[number].parent) {
      trips[*parent] = std::max(trips[*parent], trips[number]);
    }
  }
  return trips;
}

}  // namespace

TripSkipper::TripSkipper(const Rhythms& rhythms, const Design& design) : design_(&design) {
  if (rhythms.loops.empty()) return;
  const std::vector<std::int64_t> nests = tripsOfNests(design.statements);
  for (const auto& [loop, rhythm] : rhythms.loops) {
    const std::int64_t trips = design.statements[loop].trips;
    if (nests[loop] >= kTripsWorthSkipping && rhythm.period < trips / 2) longLoops_[loop] = &rhythm;
  }
}

std::vector<TripSkipper::Counter> TripSkipper::describe(Strands& strands,
                                                        causal::StateDigest& digest) const {
  std::vector<Counter> counters;
  for (std::vector<Strand>& ofWarp : strands) {
    digest.add(ofWarp.size());
    for (Strand& strand : ofWarp) {
      digest.add(std::uint64_t{strand.lanes} << 32U | strand.at.next);
      digest.add(std::uint64_t{strand.at.reaching} << 32U | strand.at.frames.size());
      auto counter = strand.at.counters.begin();
      std::uint32_t depth = 0;
      for (const Frame& frame : strand.at.frames) {
        digest.add(std::uint64_t{frame.statement} << 32U | frame.end);
        digest.add(std::uint64_t{frame.entering} << 32U | frame.otherwise);
        if (design_->statements[frame.statement].op != Op::Loop) continue;
        std::int64_t& value = *counter++;
        const auto loop = longLoops_.find(frame.statement);
        const bool isLong = loop != longLoops_.end();
        digest.add(static_cast<std::uint64_t>(isLong ? value % loop->second->period : value));
        if (isLong) counters.push_back({&value, loop->second, &strand, depth++});
      }
    }
  }
  return counters;
}

bool TripSkipper::skip(const std::vector<Counter>& counters,
                       const std::vector<std::int64_t>& before) {
  std::optional<std::int64_t> repeats;
  const Strand* moved = nullptr;
  for (std::size_t at = 0; at < counters.size(); ++at) {
    const auto [now, rhythm, strand, depth] = counters[at];
    const std::int64_t step = *now - before[at];
    if (step == 0) continue;
    // Inside a loop that has moved on, other loops have started afresh.
    if (step < 0 || strand == moved) return false;
    moved = strand;
    const std::int64_t room = *std::ranges::upper_bound(rhythm->breaks, before[at]) - 1 - *now;
    repeats = std::min(repeats.value_or(room / step), room / step);
  }
  if (repeats.value_or(0) <= 0) return false;
  for (std::size_t at = 0; at < counters.size(); ++at) {
    *counters[at].value += (*counters[at].value - before[at]) * *repeats;
  }
  return true;
}

bool TripSkipper::skipAtDepth(const std::vector<Counter>& counters, causal::Fingerprint state,
                              std::uint32_t depth) {
  causal::StateDigest digest;
  digest.add(state.low);
  digest.add(state.high);
  digest.add(depth);
  for (const Counter& counter : counters) {
    if (counter.depth > depth) digest.add(static_cast<std::uint64_t>(*counter.value));
  }
  std::vector<std::int64_t>& before = seen_[digest.finish()];
  const bool skipped = !before.empty() && skip(counters, before);
  before.clear();
  for (const Counter& counter : counters) before.push_back(*counter.value);
  return skipped;
}

bool TripSkipper::trySkip(Machine& machine, Strands& strands, std::uint64_t work) {
  if (longLoops_.empty() || work < nextLook_) return false;
  causal::StateDigest digest;
  const std::vector<Counter> counters = describe(strands, digest);
  const std::uint64_t workBefore = machine.work();
  std::uint64_t cost = strands.size();
  bool skipped = false;
  if (!counters.empty()) {
    const causal::Fingerprint state = machine.fullFingerprint();
    digest.add(state.low);
    digest.add(state.high);
    cost += machine.work() - workBefore;
    const causal::Fingerprint whole = digest.finish();
    for (std::uint32_t depth = std::ranges::max(counters, {}, &Counter::depth).depth + 1;
         depth-- > 0;) {
      skipped |= skipAtDepth(counters, whole, depth);
      cost += counters.size();
    }
    if (seen_.size() > kMaxRememberedStates) seen_.clear();
  }
  nextLook_ = work + (kWorkPerLook + 1) * cost;
  return skipped;
}

}  // namespace causalcheck::gpu::scope
