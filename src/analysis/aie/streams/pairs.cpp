#include <algorithm>
#include <map>

#include "analysis/aie/streams/parts.h"

namespace causalcheck::aie {
using dependency::Blocking;
using dependency::StreamList;
using dependency::TreeId;

std::vector<StreamPair> StreamAnalysis::pairsToSeparate() const {
  const StreamList& list = parts_->streams;
  const Blocking::Trees& trees = parts_->blocking.trees();
  IdVector<TreeId, std::vector<bool>> reaches;
  std::vector<StreamId> packets;
  for (const TreeId tree : list.trees.ids()) {
    const graph::Node start = tree.index();
    const bool isPacket = list.all[list.trees[tree].front()].id.has_value();
    reaches.add(isPacket ? graph::reachableFrom(trees.graph, std::span(&start, 1))
                         : std::vector<bool>());
    if (isPacket) packets.insert(packets.end(), list.trees[tree].begin(), list.trees[tree].end());
  }
  std::ranges::sort(packets);

  std::vector<StreamPair> pairs;
  for (auto a = packets.begin(); a != packets.end(); ++a) {
    for (auto b = a + 1; b != packets.end(); ++b) {
      const bool forwards = reaches[list.treeOf[*a]][list.treeOf[*b].index()];
      const bool backwards = reaches[list.treeOf[*b]][list.treeOf[*a].index()];
      if ((!forwards && !backwards) || parts_->blocking.related(*a, *b)) continue;
      const bool directBackwards = !canBlock(*a, *b) && canBlock(*b, *a);
      pairs.push_back(forwards && !directBackwards ? StreamPair{*a, *b} : StreamPair{*b, *a});
    }
  }
  return pairs;
}

Explanation StreamAnalysis::explainPair(StreamPair pair) const {
  if (canBlock(pair.first, pair.second)) return explainBlock(pair.first, pair.second);
  const StreamList& list = parts_->streams;
  const Blocking::Trees& trees = parts_->blocking.trees();
  Explanation whole;
  const std::optional<graph::Path> path =
      graph::PathFinder(trees.graph)
          .shortestPath(list.treeOf[pair.first].index(), list.treeOf[pair.second].index());
  if (!path) return whole;
  for (const graph::EdgeIndex edge : path->edges) {
    whole.append(explainBlock(trees.reasons[edge].first, trees.reasons[edge].second));
  }
  return whole;
}

std::vector<StreamPair> StreamAnalysis::unavoidablePairs() const {
  const Blocking& blocking = parts_->blocking;
  std::vector<StreamPair> pairs;
  std::vector<StreamId> packets;
  std::vector<StreamId> all;
  for (const StreamId stream : streams().ids()) {
    all.push_back(stream);
    if (streams()[stream].id) packets.push_back(stream);
  }
  for (const StreamId first : all) {
    const auto receiver = parts_->streams.ends[first].receiver;
    // An unknown volume would be an assumption.
    if (!blocking.canStall(first) || !parts_->volumes.received(*receiver)) continue;
    for (const StreamId second : streams()[first].id ? all : packets) {
      if (first != second && blocking.related(first, second) && blocking.canBlock(first, second) &&
          blocking.guesses(first, second).empty()) {
        pairs.push_back({first, second});
      }
    }
  }
  return pairs;
}

std::vector<SharedConflict> StreamAnalysis::sharedConflicts() const {
  std::map<Coord, std::vector<std::pair<StreamId, const Hop*>>> hopsByTile;
  for (const StreamId stream : streams().ids()) {
    if (!streams()[stream].id) continue;
    for (const Hop& hop : streams()[stream].hops)
      hopsByTile[hop.input.at].emplace_back(stream, &hop);
  }
  const Blocking& blocking = parts_->blocking;
  std::vector<SharedConflict> conflicts;
  std::set<StreamPair> reported;
  for (const StreamId first : streams().ids()) {
    if (!streams()[first].id || !blocking.canStall(first)) continue;
    for (const Hop& hop : streams()[first].hops) {
      for (const auto& [second, other] : hopsByTile[hop.input.at]) {
        const bool sharesLink = other->input == hop.input;
        if (!sharesLink && (!hop.arbiter || other->arbiter != hop.arbiter)) continue;
        if (!blocking.blocks(first, second) || blocking.related(first, second)) continue;
        if (reported.insert({std::min(first, second), std::max(first, second)}).second) {
          conflicts.push_back({{first, second}, hop, sharesLink});
        }
      }
    }
  }
  return conflicts;
}

}  // namespace causalcheck::aie
