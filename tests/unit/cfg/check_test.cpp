#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "causalcheck/analysis/cfg.h"
#include "causalcheck/diag/picture.h"
#include "causalcheck/diag/rules/cfg.h"
#include "causalcheck/graph/post_dominators.h"
#include "oracles/cfg/dominators.h"
#include "support/test.h"

namespace causalcheck::cfg::oracle {
namespace {

std::string_view numberText(std::size_t number) {
  static std::deque<std::string> texts;
  while (texts.size() <= number) texts.push_back(std::to_string(texts.size()));
  return texts[number];
}

/// Block n has the name "n" and a span that begins at n + 1, so findings lead back to blocks.
Span spanOf(Node block) { return {block + 1, block + 1}; }
Node blockAt(Span span) { return span.begin - 1; }

Function functionOf(const Successors& graph) {
  Function function{.graph = digraphOf(graph)};
  for (Node block = 0; block < graph.size(); ++block) {
    function.blocks.push_back({numberText(block), spanOf(block)});
    function.code.push_back({.block = block});
  }
  return function;
}

ValueId newValue(Function& function) {
  return function.values.add(numberText(function.values.size()));
}

std::vector<Finding> findingsOf(const Function& function, const Rule& rule) {
  std::vector<Finding> findings = check(function).findings;
  std::erase_if(findings, [&](const Finding& finding) { return finding.rule != &rule; });
  return findings;
}

/// The blocks of one actor's steps, which must be a path of the graph.
std::vector<Node> pathOf(const Finding& finding, std::string_view actor, const Successors& graph) {
  std::vector<Node> path;
  for (const Step& step : finding.witness) {
    if (step.actor != actor) continue;
    if (!path.empty()) REQUIRE(std::ranges::count(graph[path.back()], blockAt(step.span)) > 0);
    path.push_back(blockAt(step.span));
  }
  REQUIRE(!path.empty());
  return path;
}

TEST_CASE("a use is reported exactly if a path skips its definition, and that path is shown") {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Successors graph = arbitraryGraph(2 + below(random, 10), random);
    Function function = functionOf(graph);
    const ValueId value = newValue(function);
    const Node definer = below(random, graph.size());
    const Node user = below(random, graph.size());
    function.code[definer].definitions.push_back({.value = value});
    function.code[user].uses.push_back({value, {}});

    const std::vector<Finding> findings = findingsOf(function, kCfgUseNotDominated);
    REQUIRE(findings.size() == (reachedWithout(graph, {0}, definer)[user] ? 1 : 0));
    if (findings.empty()) continue;
    const std::vector<Node> path = pathOf(findings[0], "path", graph);
    REQUIRE((path.front() == 0 && path.back() == user && std::ranges::count(path, definer) == 0));
  }
}

TEST_CASE("exactly the changed entry of a claimed idom array is reported, with its disproof") {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Successors graph = arbitraryGraph(1 + below(random, 12), random);
    const std::vector<Node> idom = idomByDefinition(graph);
    Function function = functionOf(graph);
    for (Node block = 0; block < graph.size(); ++block) {
      function.claims.push_back({idom[block], spanOf(block)});
      if (idom[block] == graph::kNoNode) function.claims.back().dominator.reset();
    }
    const Node block = below(random, graph.size());
    const Node claimed = below(random, graph.size());
    function.claims[block].dominator = claimed;

    const std::vector<Finding> findings = findingsOf(function, kCfgWrongIdom);
    REQUIRE(findings.size() == (claimed == idom[block] ? 0 : 1));
    if (findings.empty() || block == 0 || idom[block] == graph::kNoNode) continue;
    const std::vector<Node> path = pathOf(findings[0], "path", graph);
    REQUIRE((path.front() == 0 && path.back() == block));
    const bool skipsClaimed = std::ranges::count(path, claimed) == 0;
    REQUIRE(skipsClaimed == reachedWithout(graph, {0}, claimed)[block]);
  }
}

TEST_CASE("the wrong entries of an array that was never written are counted") {
  Function function = functionOf(chainGraph(5000));
  function.claims.assign(5000, {.dominator = 0});
  const std::vector<Finding> findings = findingsOf(function, kCfgWrongIdom);
  REQUIRE(findings.size() == 100);
  CHECK(findings.back().count == 4998 - 99);
  CHECK(test::contains(findings.back().message, "4998 in all"));
}

TEST_CASE("a very long name is not repeated whole in every finding") {
  std::string name = "x";
  for (int letter = 0; letter < 50'000; ++letter) name += "é";
  Function function = functionOf(Successors(100));
  function.name = function.blocks[0].name = name;
  const std::vector<Finding> findings = findingsOf(function, kCfgUnreachableBlock);
  REQUIRE(findings.size() == 99);
  CHECK(findings[0].message.size() < 300);
  CHECK(test::contains(findings[0].message, "é...é"));
  CHECK(findings[0].picture->title.size() + findings[0].picture->nodes[0].label.size() < 400);
}

TEST_CASE("unreachable blocks and blocks without an exit are each counted once") {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Successors graph = arbitraryGraph(1 + below(random, 12), random);
    std::map<const Rule*, std::uint64_t> expected;
    for (Node block = 0; block < graph.size(); ++block) {
      const std::vector<bool> ahead = reachedWithout(graph, {block}, {});
      bool exits = false;
      for (Node end = 0; end < graph.size(); ++end) exits |= ahead[end] && graph[end].empty();
      if (!reachedWithout(graph, {0}, {})[block]) {
        ++expected[&kCfgUnreachableBlock];
      } else if (!exits) {
        ++expected[&kCfgNoExit];
      }
    }
    std::map<const Rule*, std::uint64_t> counted;
    for (const Finding& finding : check(functionOf(graph)).findings) {
      if (finding.rule != &kCfgIrreducibleLoop) counted[finding.rule] += finding.count;
    }
    REQUIRE(counted == expected);
  }
}

/// A valid SSA program with one phi and one definition to a block, and one barrier in all.
Function randomProgram(const Successors& graph, Node barrier, Random& random) {
  Function function = functionOf(graph);
  for (std::size_t value = 0; value < 2 * graph.size(); ++value) newValue(function);
  const auto dominates = dominanceByDefinition(graph);
  const auto available = [&](Node block, bool withOwnDefinition) {
    std::vector<ValueId> values;
    for (Node above = 0; above < graph.size(); ++above) {
      if (!dominates[above][block] && above != block) continue;
      if (above != 0) values.emplace_back(2 * above);
      if (above != block || withOwnDefinition) values.emplace_back(2 * above + 1);
    }
    return values[below(random, values.size())];
  };
  const Successors predecessors = reversed(graph);
  for (Code& code : function.code) {
    const Node block = code.block;
    Definition definition{.value = ValueId(2 * block + 1), .operands = std::vector<Use>()};
    definition.threadDependent = below(random, 4) == 0;
    if (block != 0) {
      definition.operands->push_back({available(block, false), {}});
      Phi& phi = code.phis.emplace_back(Phi{.value = ValueId(2 * block)});
      for (const Node from : std::set(predecessors[block].begin(), predecessors[block].end())) {
        phi.inputs.push_back(below(random, 2) == 0
                                 ? PhiInput{.from = from, .value = available(from, true)}
                                 : PhiInput{.from = from, .constant = below(random, 2)});
      }
    }
    code.definitions.push_back(definition);
    code.branch.conditions = std::vector<Use>{{available(block, true), {}}};
  }
  function.code[barrier].barriers.push_back({"sync", spanOf(barrier)});
  return function;
}

std::uint64_t mixed(std::uint64_t a, std::uint64_t b) {
  const std::uint64_t product = (a + 1) * 0x9e3779b97f4a7c15 + (b + 1) * 0xd1342543de82ef95;
  return (product ^ (product >> 29U)) * 0xbf58476d1ce4e5b9 >> 17U;
}

/// Runs one thread, with a hash for each operation, and counts its barriers if it ends.
std::optional<int> barriersPassed(const Function& function, std::uint64_t input, unsigned thread) {
  std::vector<std::uint64_t> values(function.values.size());
  int barriers = 0;
  Node from = 0;
  Node block = 0;
  for (int step = 0; step < 200; ++step) {
    const Code& code = function.code[block];
    for (const Phi& phi : code.phis) {
      const PhiInput& given = *std::ranges::find(phi.inputs, from, &PhiInput::from);
      values[phi.value.index()] = given.value ? values[given.value->index()] : given.constant;
    }
    const Definition& definition = code.definitions.front();
    std::uint64_t result = mixed(input + block, definition.threadDependent ? thread : 0);
    for (const Use& use : *definition.operands) result = mixed(result, values[use.value.index()]);
    values[definition.value.index()] = result;
    barriers += static_cast<int>(code.barriers.size());
    const std::span<const Node> ways = function.graph.successors(block);
    if (ways.empty()) return barriers;
    const std::uint64_t condition = values[code.branch.conditions->front().value.index()];
    from = std::exchange(block, ways[mixed(condition, input + block) % ways.size()]);
  }
  return std::nullopt;
}

/// The rules of thread dependence applied until nothing changes, each region searched afresh.
bool isSplitByFixpoint(const Function& function, const Successors& graph, Node barrier) {
  const graph::PostDominators post(function.graph);
  const std::vector<bool> reachable = reachedWithout(graph, {0}, {});
  std::set<ValueId> dependent;
  const auto anyDependent = [&](const std::vector<Use>& uses) {
    return std::ranges::any_of(uses, [&](const Use& use) { return dependent.contains(use.value); });
  };
  const auto markIfChoice = [&](const Code& code, const std::vector<bool>& sources,
                                bool ownCounts) {
    for (const Phi& phi : code.phis) {
      std::set<std::pair<std::optional<ValueId>, std::int64_t>> inputs;
      for (const PhiInput& input : phi.inputs) {
        if (!sources[input.from] || (input.value == phi.value && !ownCounts)) continue;
        inputs.emplace(input.value, input.constant);
      }
      if (inputs.size() > 1) dependent.insert(phi.value);
    }
  };
  for (std::size_t round = 0; round <= function.values.size(); ++round) {
    for (const Code& code : function.code) {
      if (!reachable[code.block]) continue;
      for (const Phi& phi : code.phis) {
        for (const PhiInput& input : phi.inputs) {
          if (reachable[input.from] && input.value && dependent.contains(*input.value))
            dependent.insert(phi.value);
        }
      }
      const Definition& definition = code.definitions.front();
      if (definition.threadDependent || anyDependent(*definition.operands))
        dependent.insert(definition.value);
      if (!anyDependent(*code.branch.conditions)) continue;
      const std::optional<Node> meeting = post.immediate(code.block);
      std::vector<bool> region = reachedWithout(graph, graph[code.block], meeting);
      if (region[barrier]) return true;
      for (const Code& inside : function.code) {
        if (!region[inside.block]) continue;
        markIfChoice(inside, reachable, false);
        dependent.insert(inside.definitions.front().value);
      }
      region[code.block] = true;
      if (meeting) markIfChoice(function.code[*meeting], region, true);
    }
  }
  return false;
}

void requireTwoPaths(const Finding& finding, const Successors& graph, Node barrier) {
  const std::vector<Node> waiting = pathOf(finding, "one thread", graph);
  const std::vector<Node> skipping = pathOf(finding, "another thread", graph);
  REQUIRE((waiting.size() > 1 && skipping.size() > 1));
  REQUIRE((waiting[0] == skipping[0] && waiting[1] != skipping[1] && waiting.back() == barrier));
  REQUIRE(std::count(skipping.begin() + 1, skipping.end() - 1, barrier) == 0);
  REQUIRE(finding.picture->edges.size() >= waiting.size() + skipping.size() - 2);
}

TEST_CASE("barriers that are called convergent are passed equally often by all threads") {
  std::map<bool, int> verdicts;
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Successors graph = seed % 2 == 0 ? arbitraryGraph(3 + below(random, 9), random)
                                     : structuredGraph(3 + below(random, 9), random);
    if (graph.size() > 24) continue;
    for (std::vector<Node>& ways : graph) std::erase(ways, 0);
    const Node barrier = below(random, graph.size());
    const Function function = randomProgram(graph, barrier, random);
    const DesignReport report = check(function);
    REQUIRE(report.is(Property::WellFormed, Outcome::Holds));
    const bool holds = report.is(Property::Convergent, Outcome::Holds);
    ++verdicts[holds];
    if (graph::PostDominators(function.graph).tiedNodes().empty()) {
      REQUIRE(holds == !isSplitByFixpoint(function, graph, barrier));
    }
    if (!holds && graph.size() <= 12) requireTwoPaths(report.findings.front(), graph, barrier);
    for (std::uint64_t input = 0; holds && input < 800; input += 100) {
      const std::optional<int> one = barriersPassed(function, input, 1);
      const std::optional<int> another = barriersPassed(function, input, 2);
      if (one && another) REQUIRE(*one == *another);
    }
  }
  CHECK(verdicts[true] > 2000);
  CHECK(verdicts[false] > 2000);
}

TEST_CASE("deeply nested thread-dependent loops are walked once, innermost first") {
  constexpr Node kDepth = 100'000;
  Successors graph = chainGraph(2 * kDepth + 2);
  for (Node level = 1; level <= kDepth; ++level) graph[2 * kDepth + 1 - level].push_back(level);
  Function function = functionOf(graph);
  for (Node latch = kDepth + 1; latch <= 2 * kDepth; ++latch) {
    function.code[latch].branch = Branch{.threadDependent = true};
  }
  function.code.back().barriers.push_back({"after", {}});
  CHECK(check(function).is(Property::Convergent, Outcome::Holds));
  function.code[1].barriers.push_back({"inside", {}});
  const std::vector<Finding> findings = findingsOf(function, kCfgDivergentBarrier);
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].witness.size() < 40);
}

}  // namespace
}  // namespace causalcheck::cfg::oracle
