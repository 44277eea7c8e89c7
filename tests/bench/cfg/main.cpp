// Dominator trees beside LLVM's: as whole processes first, then in memory.
// Usage: bench_cfg [SEED]

#include <fmt/format.h>

#include <iterator>
#include <stdexcept>

#include "causalcheck/driver/input.h"
#include "causalcheck/graph/dominators.h"
#include "causalcheck/input/json/cfg.h"
#include "cfg/llvm/peer.h"
#include "oracles/cfg/graphs.h"
#include "support/files.h"
#include "support/measure.h"

namespace causalcheck::bench {
namespace {

namespace oracle = cfg::oracle;
using graph::Node;
using Graphs = std::vector<graph::Digraph>;

constexpr Node kMillion = 1'000'000;
constexpr int kRounds = 3;

void appendTerminator(std::span<const Node> ways, std::string& out) {
  const auto to = std::back_inserter(out);
  switch (ways.size()) {
    case 0: out += "ret void\n"; return;
    case 1: fmt::format_to(to, "br label %b{}\n", ways[0]); return;
    case 2: fmt::format_to(to, "br i1 %c, label %b{}, label %b{}\n", ways[0], ways[1]); return;
    default: break;
  }
  fmt::format_to(to, "switch i32 %s, label %b{} [", ways[0]);
  for (std::size_t way = 1; way < ways.size(); ++way) {
    fmt::format_to(to, " i32 {}, label %b{}", way, ways[way]);
  }
  out += "]\n";
}

std::string assemblyOf(const Graphs& graphs) {
  std::string out;
  for (std::size_t index = 0; index < graphs.size(); ++index) {
    out += fmt::format("define void @f{}(i1 %c, i32 %s) {{\n", index);
    for (Node node = 0; node < graphs[index].nodeCount(); ++node) {
      out += fmt::format("b{}: ", node);
      appendTerminator(graphs[index].successors(node), out);
    }
    out += "}\n";
  }
  return out;
}

Graphs realFunctions() {
  Graphs graphs;
  for (const auto& row : test::readTable(test::corpusDirectory() / "cfg/index.tsv")) {
    Sources sources;
    auto input = driver::Input::open(sources, test::corpusDirectory() / "cfg" / (row[0] + ".json"));
    graphs.push_back(cfg::loadJson(*input.takeJson(), "").front().graph);
  }
  return graphs;
}

void compareTrees(std::string_view name, const Graphs& graphs) {
  std::vector<std::function<void()>> work{[&] {
                                            for (const graph::Digraph& each : graphs)
                                              keep(graph::immediateDominators(each, 0));
                                          },
                                          [&] {
                                            for (const graph::Digraph& each : graphs)
                                              keep(graph::DominatorTree(each, 0));
                                          }};
#ifdef CAUSALCHECK_OPT
  const LlvmPeer peer = loadIntoLlvm(assemblyOf(graphs));
  for (std::size_t index = 0; index < graphs.size(); ++index) {
    if (peer.dominators[index] != graph::immediateDominators(graphs[index], 0)) {
      throw std::runtime_error("LLVM has another tree");
    }
  }
  work.push_back(peer.buildTrees);
  // The next large allocation tidies up the many nodes that LLVM freed. Neither side pays for it.
  work.emplace_back([] { keep(std::vector<char>(kMillion)); });
#endif
  const std::vector<double> seconds = medianSeconds(work, kRounds);
  fmt::print("{:<28} idom {:8.3f} ms  with queries {:8.3f} ms", name, 1e3 * seconds[0],
             1e3 * seconds[1]);
  if (seconds.size() > 2) {
    fmt::print("  LLVM {:9.3f} ms  {:.1f}x, {:.1f}x", 1e3 * seconds[2], seconds[2] / seconds[0],
               seconds[2] / seconds[1]);
  }
  fmt::print("\n");
}

void compareProcesses(std::string_view name, oracle::Successors successors) {
  const test::ScratchDirectory scratch;
  std::vector<std::vector<std::string>> commands{
      {test::causalcheckBinary(), "dominators",
       scratch.write("graph.json", oracle::jsonOf(successors)), "--show", "idom", "--format",
       "json", "--output", scratch.path() / "idom.json"}};
  [[maybe_unused]] const std::string assembly =
      scratch.write("graph.ll", assemblyOf({oracle::digraphOf(successors)}));
#ifdef CAUSALCHECK_OPT
  commands.push_back({CAUSALCHECK_OPT, "-passes=require<domtree>", "-disable-verify",
                      "-disable-output", assembly});
#endif
  successors = oracle::Successors();
  commands.push_back({test::causalcheckBinary(), "dominators", commands[0][2], "--format", "json",
                      "--output", scratch.path() / "all.json"});
  const std::vector<test::ProcessResult> runs = medianRuns(commands, kRounds);
  for (const test::ProcessResult& run : runs) {
    if (run.status != 0) throw std::runtime_error(run.err);
  }
  fmt::print("{:<28} ours {:8.1f} ms {:4.0f} MB", name, 1e3 * runs[0].cpuSeconds,
             runs[0].peakMegabytes);
  if (runs.size() > 2) {
    fmt::print("  opt {:8.1f} ms {:4.0f} MB  {:.1f}x", 1e3 * runs[1].cpuSeconds,
               runs[1].peakMegabytes, runs[1].cpuSeconds / runs[0].cpuSeconds);
  }
  fmt::print("  every part {:8.1f} ms {:4.0f} MB\n", 1e3 * runs.back().cpuSeconds,
             runs.back().peakMegabytes);
}

void runAll(oracle::Random random) {
  fmt::print("Whole process\n");
  compareProcesses("structured, 100", oracle::structuredGraph(100, random));
  compareProcesses("structured, 10,000", oracle::structuredGraph(10'000, random));
  compareProcesses("structured, 100,000", oracle::structuredGraph(100'000, random));
  compareProcesses("structured, 1,000,000", oracle::structuredGraph(kMillion, random));
  compareProcesses("random, 1,000,000", oracle::randomGraph(kMillion, random));

  fmt::print("Tree construction\n");
  if (std::filesystem::exists(test::corpusDirectory()))
    compareTrees("real functions", realFunctions());
  const auto compare = [](std::string_view name, const oracle::Successors& successors) {
    compareTrees(name, {oracle::digraphOf(successors)});
  };
  compare("structured, 1,000,000", oracle::structuredGraph(kMillion, random));
  compare("the same kind, shuffled",
          oracle::shuffled(oracle::structuredGraph(kMillion, random), random));
  compare("random, 1,000,000", oracle::randomGraph(kMillion, random));
  compare("ladder, 1,000,000", oracle::ladderGraph(kMillion));
  compare("comb, 10,000", oracle::combGraph(10'000));
}

}  // namespace
}  // namespace causalcheck::bench

int main(int count, char** words) {
  try {
    causalcheck::bench::runAll(
        causalcheck::cfg::oracle::Random(count > 1 ? std::stoul(words[1]) : 1));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
