#include "causalcheck/analysis/kernel/precedence_picture.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "causalcheck/analysis/kernel/moves.h"

namespace causalcheck::kernel {
namespace {

/// Marks the edges from a control op to another op that a path through that op's other
/// predecessors implies. With `mirrored`, it does the same for the edges to control ops.
///
/// Returns for each op the nearest control op that it is or is tied to on that side, counted from 1
/// at that end of the kernel, or 0.
std::vector<std::uint32_t> markImplied(const Kernel& kernel, const Precedence& precedence,
                                       bool mirrored, std::vector<bool>& implied) {
  const auto count = static_cast<std::uint32_t>(kernel.ops.size());
  const auto along = [&](std::uint32_t index) { return mirrored ? count - 1 - index : index; };
  graph::Digraph inward(count, precedence.edges);
  if (!mirrored) inward = inward.reversed();

  std::vector<std::uint32_t> nearest(count);
  for (std::uint32_t step = 0; step < count; ++step) {
    const graph::Node op = along(step);
    if (kernel.ops[OpId(op)].isControl()) {
      nearest[op] = step + 1;
      continue;
    }
    std::optional<std::size_t> tie;
    const auto others = inward.successors(op);
    for (std::size_t at = 0; at < others.size(); ++at) {
      const bool isUse = precedence.reasons[inward.edgesFrom(op)[at]] == Reason::DefUse;
      if (kernel.ops[OpId(others[at])].isControl() && !isUse) {
        tie = at;
      } else {
        nearest[op] = std::max(nearest[op], nearest[others[at]]);
      }
    }
    if (!tie) continue;
    implied[inward.edgesFrom(op)[*tie]] = nearest[op] >= nearest[others[*tie]];
    nearest[op] = std::max(nearest[op], nearest[others[*tie]]);
  }
  return nearest;
}

std::vector<bool> impliedEdges(const Kernel& kernel, const Precedence& precedence) {
  std::vector<bool> implied(precedence.edges.size());
  const std::vector<std::uint32_t> above = markImplied(kernel, precedence, false, implied);
  const std::vector<std::uint32_t> below = markImplied(kernel, precedence, true, implied);
  for (std::size_t index = 0; index < implied.size(); ++index) {
    const auto [from, to] = precedence.edges[index];
    if (kernel.ops[OpId(from)].isControl() || kernel.ops[OpId(to)].isControl()) continue;
    // The chain of control ops leads from the one below `from` to the one above `to`.
    implied[index] = std::size_t{below[from]} + above[to] > kernel.ops.size();
  }
  return implied;
}

}  // namespace

Picture precedencePicture(const Kernel& kernel, const Precedence& precedence, const Order& order) {
  const std::vector<bool> implied = impliedEdges(kernel, precedence);
  const IdVector<OpId, Move> moves = movesIn(kernel, order);
  const IdVector<OpId, std::uint32_t> position = positionsIn(order);

  Picture picture{.title = std::string(kernel.name)};
  picture.nodes.reserve(order.size());
  picture.edges.reserve(precedence.edges.size() + kernel.operands.size());
  IdVector<OpId, std::optional<OpId>> lastUser(order.size());
  for (const OpId op : order) {
    Picture::Node node{.label = codeOf(kernel, op), .detail = std::to_string(position[op] + 1)};
    if (moves[op] != Move::Stayed) {
      node.detail += fmt::format(", was {}", op.index() + 1);
      node.emphasis = Picture::Emphasis::Involved;
    }
    picture.nodes.push_back(std::move(node));
    // The precedence has no edges from the header, so uses are drawn from the operands.
    for (const OpId operand : kernel.operandsOf(op)) {
      if (std::exchange(lastUser[operand], op) == op) continue;
      picture.edges.push_back({.from = position[operand], .to = position[op]});
    }
  }
  for (std::size_t index = 0; index < precedence.edges.size(); ++index) {
    if (implied[index] || precedence.reasons[index] == Reason::DefUse) continue;
    picture.edges.push_back({.from = position[OpId(precedence.edges[index].from)],
                             .to = position[OpId(precedence.edges[index].to)],
                             .label = std::string(nameOf(precedence.reasons[index]))});
  }
  return picture;
}

}  // namespace causalcheck::kernel
