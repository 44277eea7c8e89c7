#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "causalcheck/analysis/timeline/precedence.h"
#include "causalcheck/diag/picture.h"

namespace causalcheck::timeline {

/// A path from `first` to `last` as a person would tell it: a run along one queue is one link, and
/// a change of ops within a collective's round is a link too.
std::vector<Link> tellPath(const Precedence& precedence, OpId first,
                           std::span<const graph::EdgeIndex> edges, OpId last);

/// The shortest chain of links from one op to another, if there is any.
std::optional<std::vector<Link>> chainBetween(const Precedence& precedence, OpId first, OpId last);

/// "`run` waits for `ready` to reach 1, which `upload` signals".
std::string describeLink(const Precedence& precedence, const Link& link);

/// Draws ops in one lane per queue.
class Sketch {
 public:
  using Emphasis = Picture::Emphasis;

  Sketch(const Precedence& precedence, std::string title);

  /// Adds the op if it is new. The reference is valid until the next call.
  Picture::Node& node(OpId op, Emphasis emphasis = Emphasis::Faint);
  Picture::Edge& arrow(OpId from, OpId to, std::string label, Emphasis emphasis);
  Picture::Edge& arrow(const Link& link, Emphasis emphasis);
  /// Adds a few of the op's direct predecessors and successors.
  void addNeighbours(OpId op);
  Picture finish();

 private:
  const Precedence* precedence_;
  Picture picture_;
  std::vector<OpId> ops_;
  std::unordered_map<std::uint32_t, std::uint32_t> nodeOfOp_;
  std::vector<graph::EdgeIndex> neighbourLinks_;
};

}  // namespace causalcheck::timeline
