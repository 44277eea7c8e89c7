#include "causalcheck/analysis/timeline/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "causalcheck/graph/search.h"

namespace causalcheck::timeline {

std::vector<Link> tellPath(const Precedence& precedence, OpId first,
                           std::span<const graph::EdgeIndex> edges, OpId last) {
  std::vector<Link> links;
  OpId at = first;
  const auto moveTo = [&](OpId op) {
    if (op != at) links.push_back({Link::Kind::SameRound, at, op});
  };
  for (const graph::EdgeIndex edge : edges) {
    const Link& link = precedence.link(edge);
    moveTo(link.from);
    if (link.kind != Link::Kind::Wait && !links.empty() && links.back().kind == link.kind) {
      links.back().to = link.to;
    } else {
      links.push_back(link);
    }
    at = link.to;
  }
  moveTo(last);
  return links;
}

namespace {

std::string_view collectiveName(const Timeline& timeline, OpId op) {
  const auto collective = timeline.ops[op].collective;
  return collective ? timeline.collectives[*collective].name : std::string_view();
}

/// Where a chain leaves an in-order queue and comes back to it, the queue's order says the same.
std::vector<Link> withoutDetours(const Precedence& precedence, const std::vector<Link>& links) {
  const Timeline& timeline = precedence.timeline();
  std::map<QueueId, std::size_t> lastArrival;
  for (std::size_t at = 0; at < links.size(); ++at) {
    if (timeline.queueOf(links[at].to).order != QueueOrder::InOrder) continue;
    lastArrival[timeline.ops[links[at].to].queue] = at;
  }
  std::vector<Link> direct;
  for (std::size_t at = 0; at < links.size(); ++at) {
    const OpId from = links[at].from;
    const auto back = lastArrival.find(timeline.ops[from].queue);
    if (back == lastArrival.end() || back->second < at) {
      direct.push_back(links[at]);
    } else {
      at = back->second;
      direct.push_back({Link::Kind::QueueOrder, from, links[at].to});
    }
  }
  return direct;
}

}  // namespace

std::optional<std::vector<Link>> chainBetween(const Precedence& precedence, OpId first, OpId last) {
  const auto path = graph::PathFinder(precedence.forward())
                        .shortestPath(precedence.eventOf(first), precedence.eventOf(last));
  if (!path) return std::nullopt;
  return withoutDetours(precedence, tellPath(precedence, first, path->edges, last));
}

std::string describeLink(const Precedence& precedence, const Link& link) {
  const Timeline& timeline = precedence.timeline();
  const std::string_view from = timeline.ops[link.from].name;
  const std::string_view to = timeline.ops[link.to].name;
  switch (link.kind) {
    case Link::Kind::QueueOrder:
      return fmt::format("`{}` is behind `{}` on the in-order queue `{}`", to, from,
                         timeline.queueOf(link.to).name);
    case Link::Kind::RoundOrder:
      return fmt::format("`{}` is a later round of `{}` than `{}`", to,
                         collectiveName(timeline, link.to), from);
    case Link::Kind::SameRound:
      return fmt::format("`{}` runs as one with `{}` in the collective `{}`", to, from,
                         collectiveName(timeline, link.to));
    case Link::Kind::Wait: break;
  }
  const Timepoint& wait = timeline.waits[link.wait];
  const std::string start = fmt::format("`{}` waits for `{}` to reach {}", to,
                                        timeline.semaphores[wait.semaphore].name, wait.value);
  return precedence.needsOutside(link.wait)
             ? fmt::format("{}, which must follow the lower signal of `{}`", start, from)
             : fmt::format("{}, which `{}` signals", start, from);
}

Sketch::Sketch(const Precedence& precedence, std::string title)
    : precedence_(&precedence),
      picture_{.layout = Picture::Layout::Lanes, .title = std::move(title)} {}

Picture::Node& Sketch::node(OpId op, Emphasis emphasis) {
  const auto [entry, isNew] = nodeOfOp_.try_emplace(op.index(), ops_.size());
  if (isNew) {
    ops_.push_back(op);
    picture_.nodes.push_back(
        {.label = std::string(precedence_->timeline().ops[op].name), .emphasis = emphasis});
  }
  Picture::Node& node = picture_.nodes[entry->second];
  node.emphasis = std::max(node.emphasis, emphasis);
  return node;
}

Picture::Edge& Sketch::arrow(OpId from, OpId to, std::string label, Emphasis emphasis) {
  node(from);
  node(to);
  return picture_.edges.emplace_back(
      Picture::Edge{nodeOfOp_[from.index()], nodeOfOp_[to.index()], std::move(label), emphasis});
}

Picture::Edge& Sketch::arrow(const Link& link, Emphasis emphasis) {
  const Timeline& timeline = precedence_->timeline();
  std::string label;
  if (link.kind == Link::Kind::Wait) {
    const Timepoint& wait = timeline.waits[link.wait];
    label = fmt::format("{} >= {}", timeline.semaphores[wait.semaphore].name, wait.value);
  } else if (link.kind != Link::Kind::QueueOrder) {
    label = collectiveName(timeline, link.to);
  }
  return arrow(link.from, link.to, std::move(label), emphasis);
}

void Sketch::addNeighbours(OpId op) {
  constexpr std::size_t kNeighboursPerSide = 3;
  for (const graph::Digraph* graph : {&precedence_->backward(), &precedence_->forward()}) {
    const auto edges = graph->edgesFrom(precedence_->eventOf(op));
    for (const graph::EdgeIndex edge : edges.first(std::min(edges.size(), kNeighboursPerSide))) {
      if (std::ranges::count(neighbourLinks_, edge) > 0) continue;
      neighbourLinks_.push_back(edge);
      arrow(precedence_->link(edge), Emphasis::Faint);
    }
  }
}

Picture Sketch::finish() {
  const Timeline& timeline = precedence_->timeline();
  std::map<QueueId, std::uint32_t> laneOf;
  for (const OpId op : ops_) laneOf.emplace(timeline.ops[op].queue, 0);
  for (auto& [queue, lane] : laneOf) {
    lane = static_cast<std::uint32_t>(picture_.lanes.size());
    picture_.lanes.emplace_back(timeline.queues[queue].name);
  }
  std::ranges::sort(ops_, {}, [&](OpId op) {
    return std::pair(precedence_->rank(precedence_->eventOf(op)), op);
  });
  for (std::uint32_t row = 0; row < ops_.size(); ++row) {
    Picture::Node& node = picture_.nodes[nodeOfOp_[ops_[row].index()]];
    node.column = laneOf[timeline.ops[ops_[row]].queue];
    node.row = row;
  }
  return std::move(picture_);
}

}  // namespace causalcheck::timeline
