#include "analysis/aie/streams/blocking.h"

#include <algorithm>

namespace causalcheck::aie::dependency {

Blocking::Blocking(const Inventory& inventory, const StreamList& streams, const Volumes& volumes,
                   const WaitGraph& waits)
    : inventory_(inventory),
      streams_(streams),
      volumes_(volumes),
      waits_(waits),
      neededToDrain_(streams.all.size()) {}

bool Blocking::canStall(StreamId stream) const {
  const std::optional<AgentId> receiver = streams_.ends[stream].receiver;
  return receiver && volumes_.canFill(*receiver) && !volumes_.isSilent(stream);
}

bool Blocking::canBlock(StreamId first, StreamId second) const {
  if (!canStall(first) || volumes_.isSilent(second)) return false;
  std::vector<bool>& needed = neededToDrain_[first];
  if (needed.empty()) needed = waits_.neededToDrain(first);
  const auto [sender, receiver] = streams_.ends[second];
  return ((sender && needed[sender->index()]) || (receiver && needed[receiver->index()])) &&
         volumes_.maySendAfter(first, second).value_or(true);
}

bool Blocking::blocks(StreamId first, StreamId second) const {
  const Stream& a = streams_.all[first];
  const Stream& b = streams_.all[second];
  return a.source != b.source && a.destination != b.destination && canBlock(first, second);
}

bool Blocking::deliversTo(TreeId tree, TilePort destination) const {
  return std::ranges::any_of(streams_.trees[tree], [&](StreamId member) {
    return streams_.all[member].destination == destination;
  });
}

bool Blocking::related(StreamId a, StreamId b) const {
  return streams_.all[a].source == streams_.all[b].source ||
         std::ranges::any_of(streams_.trees[streams_.treeOf[a]], [&](StreamId member) {
           return deliversTo(streams_.treeOf[b], streams_.all[member].destination);
         });
}

std::optional<StreamId> Blocking::firstBlocked(StreamId stream, TreeId tree) const {
  for (const StreamId member : streams_.trees[tree]) {
    if (blocks(stream, member)) return member;
  }
  return std::nullopt;
}

const Blocking::Trees& Blocking::trees() const {
  if (trees_) return *trees_;
  std::vector<TreeId> packetTrees;
  for (const TreeId tree : streams_.trees.ids()) {
    if (streams_.all[streams_.trees[tree].front()].id) packetTrees.push_back(tree);
  }
  std::vector<graph::Edge> edges;
  std::vector<StreamPair> reasons;
  for (const TreeId from : packetTrees) {
    for (const TreeId to : packetTrees) {
      for (const StreamId member : streams_.trees[from]) {
        const std::optional<StreamId> blocked = firstBlocked(member, to);
        if (!blocked) continue;
        edges.push_back({from.index(), to.index()});
        reasons.push_back({member, *blocked});
        break;
      }
    }
  }
  trees_ = {graph::Digraph(streams_.trees.size(), edges), std::move(reasons)};
  return *trees_;
}

Blocking::Guesses Blocking::guesses(StreamId first, StreamId second) const {
  Guesses found;
  const std::vector<StreamId>& incoming = streams_.incoming[*streams_.ends[first].receiver];
  const auto unknown =
      std::ranges::find_if(incoming, [this](StreamId stream) { return !volumes_.sent(stream); });
  if (unknown != incoming.end()) found.overflowing = *unknown;
  found.unknownOrder = streams_.all[first].source == streams_.all[second].source &&
                       !volumes_.maySendAfter(first, second).has_value();
  for (const AgentWait& wait : waits_.chain(first, second)) {
    const Agent& agent = inventory_.agents()[wait.from];
    if (!agent.modelled && agent.key.kind != Agent::Kind::Controller &&
        std::ranges::find(found.unmodelled, wait.from) == found.unmodelled.end()) {
      found.unmodelled.push_back(wait.from);
    }
  }
  return found;
}

}  // namespace causalcheck::aie::dependency
