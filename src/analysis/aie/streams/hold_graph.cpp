#include "analysis/aie/streams/hold_graph.h"

#include <algorithm>
#include <map>

namespace causalcheck::aie::dependency {
namespace {

bool overlap(const std::vector<TilePort>& a, const std::vector<TilePort>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

}  // namespace

HoldGraph::HoldGraph(const StreamList& streams, const Volumes& volumes, const Blocking& blocking,
                     HoldCycleSwitches switches)
    : streams_(streams), blocking_(blocking), switches_(switches) {
  for (const TreeId tree : streams.trees.ids()) {
    const StreamId first = streams.trees[tree].front();
    if (streams.all[first].id && streams.all[first].traced && !volumes.isSilent(first))
      addTree(tree);
  }
  firstReceiver_ = at(static_cast<std::uint32_t>(hops_.size()));
  firstAnywhere_ = firstReceiver_ + static_cast<graph::Node>(streams.all.size());
  nodeCount_ = firstAnywhere_ + static_cast<graph::Node>(streams.trees.size());

  std::map<Coord, std::vector<std::uint32_t>> hopsByTile;
  for (std::uint32_t hop = 0; hop < hops_.size(); ++hop) {
    hopsByTile[hops_[hop].hop->input.at].push_back(hop);
  }
  for (const auto& entry : hopsByTile) addWaitsInTile(entry.second);
  // A cycle of drain waits alone belongs to the design, not to its routing.
  if (edges_.empty()) return;
  for (const Tree& tree : trees_) {
    for (const StreamId member : streams.trees[tree.id]) addDrainWaits(member);
  }
  for (const Tree& tree : trees_) addImplications(tree);
}

void HoldGraph::addTree(TreeId id) {
  const auto first = static_cast<std::uint32_t>(hops_.size());
  for (const StreamId member : streams_.trees[id]) {
    std::optional<std::uint32_t> previous;
    for (const Hop& hop : streams_.all[member].hops) {
      std::uint32_t index = first;
      while (index < hops_.size() && hops_[index].hop->input != hop.input) ++index;
      if (index == hops_.size()) {
        hops_.push_back({&hop, id, member, previous});
        if (previous) hops_[*previous].nextInputs.push_back(hop.input);
      }
      previous = index;
    }
    if (previous) hops_[*previous].receivers.push_back(streams_.all[member].destination);
  }
  trees_.push_back({id, first, static_cast<std::uint32_t>(hops_.size())});
}

void HoldGraph::addWaitsInTile(const std::vector<std::uint32_t>& hops) {
  const auto streamOf = [this](std::uint32_t hop) -> const Stream& {
    return streams_.all[hops_[hop].stream];
  };
  // The edge depends only on waiter and holder, so one sharer for each holder is enough.
  for (const std::uint32_t waiter : hops) {
    const TilePort input = hops_[waiter].hop->input;
    std::vector<std::uint32_t> sharers{waiter};
    for (const std::uint32_t other : hops) {
      if (hops_[other].hop->input != input || streamOf(other).source == streamOf(waiter).source) {
        continue;
      }
      sharers.push_back(other);
      addWait(waiter, other, other, streamOf(waiter).id == streamOf(other).id);
    }
    for (const std::uint32_t holder : hops) {
      const TreeHop& held = hops_[holder];
      if (!held.hop->arbiter || held.hop->input == input) continue;
      std::optional<std::pair<bool, std::uint32_t>> best;
      for (const std::uint32_t sharer : sharers) {
        if (hops_[sharer].hop->arbiter != held.hop->arbiter) continue;
        const bool meetsItself = sharer == waiter && held.tree == hops_[waiter].tree;
        if (!meetsItself && (held.tree == hops_[waiter].tree ||
                             streamOf(holder).source == streamOf(sharer).source)) {
          continue;
        }
        const bool forced = !meetsItself && contendAnyway(hops_[sharer], held);
        if (!best || (best->first && !forced)) best = {forced, sharer};
        if (!forced) break;
      }
      if (best) addWait(waiter, best->second, holder, best->first);
    }
  }
}

bool HoldGraph::contendAnyway(const TreeHop& a, const TreeHop& b) const {
  return overlap(a.receivers, b.receivers) ||
         (streams_.all[a.stream].id == streams_.all[b.stream].id &&
          overlap(a.nextInputs, b.nextInputs));
}

void HoldGraph::addWait(std::uint32_t waiter, std::uint32_t sharer, std::uint32_t holder,
                        bool forced) {
  if (forced && !switches_.forcedWaits) return;
  const bool isLink = sharer == holder;
  edges_.push_back({at(waiter), past(holder)});
  labels_.push_back({isLink ? PacketWait::Kind::Link : PacketWait::Kind::Arbiter, forced,
                     hops_[waiter].stream, hops_[sharer].stream, hops_[holder].stream,
                     hops_[sharer].hop, hops_[holder].hop,
                     isLink ? commonArbiters(waiter, holder) : std::vector<ArbiterPlace>()});
}

std::vector<ArbiterPlace> HoldGraph::commonArbiters(std::uint32_t a, std::uint32_t b) const {
  std::vector<ArbiterPlace> arbiters;
  while (hops_[a].hop->input == hops_[b].hop->input && hops_[a].parent && hops_[b].parent) {
    a = *hops_[a].parent;
    b = *hops_[b].parent;
    const Hop& one = *hops_[a].hop;
    const Hop& other = *hops_[b].hop;
    if (one.input.at == other.input.at && one.arbiter && one.arbiter == other.arbiter) {
      arbiters.emplace_back(one.input.at, *one.arbiter);
    }
  }
  return arbiters;
}

void HoldGraph::addDrainWaits(StreamId stream) {
  if (!blocking_.canStall(stream)) return;
  for (const Tree& other : trees_) {
    if (blocking_.deliversTo(other.id, streams_.all[stream].destination)) continue;
    for (const StreamId member : streams_.trees[other.id]) {
      if (!blocking_.blocks(stream, member)) continue;
      if (switches_.definite && !blocking_.guesses(stream, member).empty()) continue;
      edges_.push_back({receiver(stream), anywhere(other.id)});
      labels_.push_back({PacketWait::Kind::Drain, false, stream, stream, member});
      break;
    }
  }
}

void HoldGraph::addImplications(const Tree& tree) {
  for (const StreamId member : streams_.trees[tree.id]) {
    edges_.push_back({anywhere(tree.id), receiver(member)});
  }
  std::vector<bool> isPassed;
  for (std::uint32_t hop = tree.firstHop; hop < tree.endHop; ++hop) {
    edges_.push_back({anywhere(tree.id), at(hop)});
    for (const StreamId member : streams_.trees[tree.id]) {
      edges_.push_back({past(hop), receiver(member)});
    }
    // All branches move in lockstep, so being stuck on a sibling branch counts too.
    isPassed.assign(tree.endHop - tree.firstHop, false);
    for (std::optional<std::uint32_t> up = hop; up; up = hops_[*up].parent) {
      isPassed[*up - tree.firstHop] = true;
    }
    for (std::uint32_t other = tree.firstHop; other < tree.endHop; ++other) {
      if (!isPassed[other - tree.firstHop]) edges_.push_back({past(hop), at(other)});
    }
  }
}

}  // namespace causalcheck::aie::dependency
