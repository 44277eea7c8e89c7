#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/diag/finding.h"
#include "causalcheck/diag/picture.h"
#include "causalcheck/graph/search.h"
#include "causalcheck/model/cfg.h"
#include "causalcheck/support/abbreviate.h"

namespace causalcheck::cfg {

using Route = std::vector<Node>;
using BlockTest = std::function<bool(Node)>;

inline std::string briefName(const Function& function, Node block) {
  return abbreviated(function.nameOf(block));
}

/// Shortest paths for the findings of one check. Each search may cover the whole graph, so they
/// share a budget that is linear in its size; the verdict never depends on them.
class Routes {
 public:
  explicit Routes(graph::Digraph graph);

  bool isSpent() const { return budget_ <= 0; }
  /// A path from one of `starts` to a target that enters no `avoided` block. Empty if there is
  /// none or the budget is spent.
  Route find(std::span<const Node> starts, const BlockTest& isTarget, const BlockTest& avoided);
  Route find(Node start, Node target, std::optional<Node> avoided = {});

 private:
  graph::Digraph graph_;
  std::optional<graph::PathFinder> finder_;
  std::int64_t budget_;
};

/// Words to add to the step of a path that comes to `block`.
struct Remark {
  Node block;
  std::string text;
};

/// Builds the steps and the picture of one finding together.
class Witness {
 public:
  using Emphasis = Picture::Emphasis;

  explicit Witness(const Function& function) : function_(&function) {}

  /// Adds a step that is no move from block to block.
  void addStep(Step step) { steps_.push_back(std::move(step)); }
  /// Adds a step for each block, leaving out the middle of a long path except for the remarks.
  /// An empty route stands for one that `Routes` had no budget for.
  void addRoute(std::string_view actor, const Route& route, const std::vector<Remark>& remarks,
                Emphasis emphasis = Emphasis::Fault);
  /// Puts a block in the picture.
  void show(Node block, Emphasis emphasis, const std::string& detail = {});
  /// Shows the first few of `blocks`.
  void showSome(std::span<const Node> blocks, Emphasis emphasis);
  /// Shows a path that is no part of the steps, with one edge for the middle of a long one.
  void showRoute(std::span<const Node> route, Emphasis emphasis);
  Finding attachTo(Finding finding);

 private:
  std::uint32_t place(Node block);
  void addEdgesAmongShownBlocks();

  const Function* function_;
  std::vector<Step> steps_;
  Picture picture_;
  std::vector<Node> shown_;
  bool lacksRoute_ = false;
};

/// "`a`, `b` and 7 more", for `total` blocks of which `blocks` are the first.
std::string listBlocks(const Function& function, std::span<const Node> blocks, std::size_t total);
inline std::string listBlocks(const Function& function, std::span<const Node> blocks) {
  return listBlocks(function, blocks, blocks.size());
}

/// How many blocks or other places a finding names before it only counts them.
inline constexpr std::size_t kMostNamed = 6;

/// Counts one more occurrence of a finding's cause, and points at it if there are only a few.
void addOccurrence(Finding& finding, Span span, std::string message);

}  // namespace causalcheck::cfg
