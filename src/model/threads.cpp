#include "causalcheck/model/threads.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace causalcheck::gpu {
namespace {

/// Past this many parts, a list is cut short.
constexpr std::size_t kListedParts = 8;

std::vector<Run> threadRuns(std::span<const LaneMask> warps) {
  std::vector<Run> runs;
  for (std::size_t warp = 0; warp < warps.size(); ++warp) {
    for (const std::uint32_t lane : EachLane{warps[warp]}) {
      extendRuns(runs, warp * kLanesPerWarp + lane);
    }
  }
  return runs;
}

std::string runText(Run run) {
  if (run.second - run.first == 1) return std::to_string(run.first);
  return fmt::format("{}-{}", run.first, run.second - 1);
}

bool areEvenlySpaced(std::span<const Run> runs) {
  const std::uint64_t step = runs[1].first - runs[0].first;
  for (std::size_t at = 1; at < runs.size(); ++at) {
    if (runs[at] != Run{runs[at - 1].first + step, runs[at - 1].second + step}) return false;
  }
  return true;
}

}  // namespace

std::string_view nameOf(Group group) {
  constexpr std::array<std::string_view, 5> kNames{"thread", "warp", "warpgroup", "CTA", "cluster"};
  return kNames[static_cast<std::size_t>(group)];
}

ThreadSet ThreadSet::firstThreads(std::uint32_t count) {
  ThreadSet all;
  for (std::uint32_t warp = 0; warp < warpsFor(count); ++warp) {
    all.add({warp, firstLanes(count - warp * kLanesPerWarp)});
  }
  return all;
}

std::uint32_t ThreadSet::size() const {
  std::uint32_t count = 0;
  for (const LaneMask lanes : warps_) count += laneCount(lanes);
  return count;
}

std::vector<Run> ThreadSet::runs() const { return threadRuns(warps_); }

void ThreadSet::add(Lanes lanes) {
  if (lanes.mask == 0) return;
  if (lanes.warp >= warps_.size()) warps_.resize(std::size_t{lanes.warp} + 1);
  warps_[lanes.warp] |= lanes.mask;
}

void ThreadSet::add(const ThreadSet& other) {
  warps_.resize(std::max(warps_.size(), other.warps_.size()));
  for (std::size_t warp = 0; warp < other.warps_.size(); ++warp) warps_[warp] |= other.warps_[warp];
}

ThreadSet ThreadSet::intersection(const ThreadSet& other) const { return without(without(other)); }

ThreadSet ThreadSet::without(const ThreadSet& other) const {
  ThreadSet rest = *this;
  for (std::uint32_t warp = 0; warp < warps_.size(); ++warp) {
    rest.warps_[warp] &= ~other.lanesOf(warp);
  }
  while (!rest.warps_.empty() && rest.warps_.back() == 0) rest.warps_.pop_back();
  return rest;
}

void extendRuns(std::vector<Run>& runs, std::uint64_t value) {
  if (runs.empty() || runs.back().second != value) runs.emplace_back(value, value);
  ++runs.back().second;
}

std::string describeRuns(const std::string& noun, std::span<const Run> runs) {
  const bool single = runs.size() == 1 && runs[0].second - runs[0].first == 1;
  std::string text = noun + (single ? " " : "s ");
  if (runs.size() > 4 && areEvenlySpaced(runs)) {
    return fmt::format("{}{}, {}, ..., {}", text, runText(runs[0]), runText(runs[1]),
                       runText(runs.back()));
  }
  for (std::size_t at = 0; at < std::min(runs.size(), kListedParts); ++at) {
    text += (at == 0 ? "" : ", ") + runText(runs[at]);
  }
  if (runs.size() > kListedParts) text += fmt::format(" and {} more", runs.size() - kListedParts);
  return text;
}

std::string describeThreads(std::span<const LaneMask> warps) {
  std::vector<std::pair<LaneMask, std::vector<Run>>> alike;
  for (std::size_t warp = 0; warp < warps.size(); ++warp) {
    if (warps[warp] == 0) continue;
    auto group = std::ranges::find(alike, warps[warp], &decltype(alike)::value_type::first);
    if (group == alike.end()) group = alike.insert(group, {warps[warp], {}});
    extendRuns(group->second, warp);
  }
  if (alike.empty()) return "no thread";
  if (alike.size() > 1) {
    const std::vector<Run> runs = threadRuns(warps);
    if (runs.size() <= alike.size() || alike.size() > 3) return describeRuns("thread", runs);
  }
  std::string text;
  for (const auto& [lanes, members] : alike) {
    text += (text.empty() ? "" : "; ") + describeRuns("warp", members);
    if (lanes != kAllLanes) text += ", " + describeRuns("lane", threadRuns({&lanes, 1}));
  }
  return text;
}

}  // namespace causalcheck::gpu
