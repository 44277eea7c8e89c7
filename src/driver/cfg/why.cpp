#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/graph/search.h"
#include "causalcheck/report/dot.h"
#include "causalcheck/support/text.h"
#include "driver/cfg/commands.h"
#include "driver/cfg/facts.h"

namespace causalcheck::driver {
namespace {

struct Answer {
  const cfg::Function* function;
  cfg::Node dominator;
  cfg::Node block;
  bool reachable = false;
  /// If it does dominate a reachable block: the immediate dominators from it down to the block.
  std::vector<cfg::Node> chain;
  /// If it does not dominate: a shortest path from the entry that avoids it.
  std::vector<cfg::Node> path;
};

Answer answerFor(const cfg::Function& function, cfg::Node dominator, cfg::Node block) {
  const graph::DominatorTree tree(function.graph, function.entry);
  Answer answer{&function, dominator, block, tree.contains(block), {}, {}};
  if (tree.dominates(dominator, block)) {
    answer.chain = {block};
    while (answer.chain.back() != dominator)
      answer.chain.push_back(*tree.parent(answer.chain.back()));
    std::ranges::reverse(answer.chain);
  } else if (answer.reachable) {
    const auto avoids = [&](graph::Edge edge, graph::EdgeIndex) { return edge.to != dominator; };
    answer.path =
        graph::PathFinder(function.graph).shortestPath(function.entry, block, avoids)->nodes;
  }
  return answer;
}

std::string verdictOf(const Answer& answer) {
  const cfg::Function& function = *answer.function;
  return fmt::format("{}: `{}` {} `{}`", function.name, function.nameOf(answer.dominator),
                     answer.path.empty() ? "dominates" : "does not dominate",
                     function.nameOf(answer.block));
}

std::string reasonOf(const Answer& answer) {
  if (!answer.reachable) return "this holds only because no path reaches the block";
  if (answer.path.empty()) {
    return "immediate dominators: " + joinBlockNames(*answer.function, answer.chain, " > ");
  }
  return "a path that avoids it: " + joinBlockNames(*answer.function, answer.path, " -> ");
}

void writeAnswer(const Answer& answer, report::JsonWriter& json) {
  const cfg::Function& function = *answer.function;
  json.beginObject().member("name", function.name).key("why").beginObject();
  json.member("dominator", function.nameOf(answer.dominator));
  json.member("block", function.nameOf(answer.block));
  json.member("dominates", answer.path.empty()).member("reachable", answer.reachable);
  writeBlockNames(function, answer.chain, json.key("chain"));
  writeBlockNames(function, answer.path, json.key("path"));
  json.end().end();
}

void drawAnswer(const Answer& answer, report::TextSink& out) {
  using Emphasis = Picture::Emphasis;
  const cfg::Function& function = *answer.function;
  report::DotWriter dot(verdictOf(answer), out);
  for (cfg::Node block = 0; block < function.blocks.size(); ++block) {
    const bool isAsked = block == answer.dominator || block == answer.block;
    dot.node(block, {.label = std::string(function.nameOf(block)),
                     .emphasis = isAsked ? Emphasis::Involved : Emphasis::Normal});
  }
  std::vector<cfg::Node> next(function.blocks.size(), graph::kNoNode);
  for (std::size_t at = 1; at < answer.path.size(); ++at)
    next[answer.path[at - 1]] = answer.path[at];
  for (cfg::Node from = 0; from < function.blocks.size(); ++from) {
    for (const cfg::Node to : function.graph.successors(from)) {
      dot.edge({.from = from,
                .to = to,
                .emphasis = next[from] == to ? Emphasis::Fault : Emphasis::Normal});
    }
  }
  dot.end();
}

/// An answer for each function that has both blocks.
std::vector<Answer> answersFor(const std::vector<cfg::Function>& functions,
                               std::string_view dominator, std::string_view block) {
  std::vector<Answer> answers;
  bool knowsDominator = false;
  bool knowsBlock = false;
  for (const cfg::Function& function : functions) {
    const std::optional<cfg::Node> above = findBlock(function, dominator);
    const std::optional<cfg::Node> below = findBlock(function, block);
    if (above && below) answers.push_back(answerFor(function, *above, *below));
    knowsDominator = knowsDominator || above;
    knowsBlock = knowsBlock || below;
  }
  if (!knowsDominator || !knowsBlock)
    failUnknownBlock(functions, knowsDominator ? block : dominator);
  if (answers.empty()) {
    throw UsageError(fmt::format("no function has both `{}` and `{}`", dominator, block));
  }
  return answers;
}

}  // namespace

void showWhy(const std::vector<cfg::Function>& functions, std::string_view dominator,
             std::string_view block, ViewFormat format, report::TextSink& out) {
  report::JsonWriter json(out);
  if (format == ViewFormat::Json) json.beginObject().key("graphs").beginArray();
  for (const Answer& answer : answersFor(functions, dominator, block)) {
    switch (format) {
      case ViewFormat::Json: writeAnswer(answer, json); break;
      case ViewFormat::Dot: drawAnswer(answer, out); break;
      case ViewFormat::Text:
        out += fmt::format("{}\n  {}\n", printable(verdictOf(answer)), reasonOf(answer));
        break;
    }
  }
  if (format == ViewFormat::Json) json.end().end();
}

}  // namespace causalcheck::driver
