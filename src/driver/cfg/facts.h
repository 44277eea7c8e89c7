#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/graph/dominators.h"
#include "causalcheck/graph/loops.h"
#include "causalcheck/graph/post_dominators.h"
#include "causalcheck/model/cfg.h"
#include "causalcheck/report/json_writer.h"
#include "causalcheck/report/text_sink.h"

namespace causalcheck::driver {

/// What `dominators` can show, in the order in which it does.
enum class CfgPart : std::uint8_t {
  Idom,
  Ipdom,
  Frontier,
  ControlDependence,
  LoopHeaders,
  Loops,
  Irreducible,
};
inline constexpr std::array<std::string_view, 7> kCfgPartNames{
    "idom", "ipdom", "frontier", "control_dependence", "loop_headers", "loops", "irreducible"};

inline std::string_view keyOf(CfgPart part) {
  return kCfgPartNames[static_cast<std::size_t>(part)];
}
std::string_view titleOf(CfgPart part);

/// What follows from one function's graph, each thing computed when it is first asked for.
class CfgFacts {
 public:
  /// Frontiers and control dependence can be quadratic in the graph; more entries are refused.
  static constexpr std::size_t kMaxRelationEntries = 20'000'000;

  explicit CfgFacts(const cfg::Function& function) : function_(&function) {}

  const cfg::Function& function() const { return *function_; }
  const graph::DominatorTree& dominators();
  const graph::PostDominators& postDominators();
  const graph::LoopForest& loops();
  std::vector<cfg::Node> loopHeaders();
  /// Edges from each header to the other blocks whose innermost loop it heads, and to the headers
  /// of the loops directly inside it.
  graph::Digraph loopMembers();
  std::vector<graph::IrreducibleRegion> irreducibleRegions();
  /// For `Frontier` or `ControlDependence`: edges from each block to the blocks in its set.
  graph::Digraph relation(CfgPart part);

 private:
  const cfg::Function* function_;
  std::optional<graph::DominatorTree> dominators_;
  std::optional<graph::PostDominators> postDominators_;
  std::optional<graph::LoopForest> loops_;
};

void writePartAsText(CfgFacts& facts, CfgPart part, report::TextSink& sink);
void writePartAsJson(CfgFacts& facts, CfgPart part, report::JsonWriter& json);
void writePartAsDot(CfgFacts& facts, CfgPart part, report::TextSink& out);

void writeBlockNames(const cfg::Function& function, std::span<const cfg::Node> blocks,
                     report::JsonWriter& json);
/// Safe for a terminal.
std::string joinBlockNames(const cfg::Function& function, std::span<const cfg::Node> blocks,
                           std::string_view separator = ", ");

}  // namespace causalcheck::driver
