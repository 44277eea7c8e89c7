// Usage: bench_timeline [clocks | WORKLOAD]...

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "causalcheck/analysis/timeline/check.h"
#include "oracles/timeline/generators.h"
#include "oracles/timeline/loaded.h"
#include "support/files.h"
#include "support/measure.h"

namespace causalcheck::bench {
namespace {

using causal::Epoch;
using causal::Frontier;
using causal::FrontierView;

// The baseline: one pass over two sorted lists, in its best case. Both have the same axes, so that
// the branches are predicted and the merge can work in place.
[[gnu::noinline]] causal::Order compareByScan(FrontierView a, FrontierView b) {
  bool ahead = false;
  bool behind = false;
  std::size_t left = 0;
  std::size_t right = 0;
  while (left < a.size() && right < b.size()) {
    if (a[left].axis == b[right].axis) {
      ahead |= a[left].epoch > b[right].epoch;
      behind |= a[left++].epoch < b[right++].epoch;
    } else if (a[left].axis < b[right].axis) {
      ahead = true;
      ++left;
    } else {
      behind = true;
      ++right;
    }
  }
  return causal::orderOf(ahead || left < a.size(), behind || right < b.size());
}

[[gnu::noinline]] void mergeByScan(Frontier& target, FrontierView source) {
  if (!std::ranges::equal(target, source, {}, &causal::FrontierEntry::axis,
                          &causal::FrontierEntry::axis)) {
    causal::merge(target, source);
    return;
  }
  for (std::size_t at = 0; at < source.size(); ++at) {
    target[at].epoch = std::max(target[at].epoch, source[at].epoch);
  }
}

void measureClocks(std::size_t axes) {
  constexpr int kCalls = 1000;
  constexpr std::size_t kClocks = 4;
  std::array<std::vector<Epoch>, kClocks + 1> dense;
  std::array<Frontier, kClocks + 1> sparse;
  for (std::size_t clock = 0; clock <= kClocks; ++clock) {
    for (std::size_t axis = 0; axis < axes; ++axis) {
      dense.at(clock).push_back(static_cast<Epoch>(axis + clock + 1));
      sparse.at(clock).push_back({causal::Axis(axis << 24U), axis + clock + 1});
    }
  }
  const auto repeated = [](auto call) {
    return [call] {
      for (std::size_t round = 0; round < kCalls; ++round) call(round % kClocks);
    };
  };
  const std::vector<double> seconds = medianSeconds(
      {repeated([&](std::size_t at) { keep(causal::compare(dense[at], dense.back())); }),
       repeated([&](std::size_t at) { keep(compareByScan(sparse[at], sparse.back())); }),
       repeated([&](std::size_t at) { causal::join(dense[at], dense.back()); }),
       repeated([&](std::size_t at) { mergeByScan(sparse[at], sparse.back()); })},
      9);
  constexpr double kNanoseconds = 1e9 / kCalls;
  fmt::print(
      "{:3} axes: compare {:.1f} ns, scan {:.1f} ns ({:.1f}x); join {:.1f} ns, scan {:.1f} ns "
      "({:.1f}x)\n",
      axes, seconds[0] * kNanoseconds, seconds[1] * kNanoseconds, seconds[1] / seconds[0],
      seconds[2] * kNanoseconds, seconds[3] * kNanoseconds, seconds[3] / seconds[2]);
}

constexpr std::size_t kOps = 1'000'000;

/// In a process of its own, so that the generator's memory does not count towards later peaks.
std::string writeProgram(const char* self, const test::ScratchDirectory& scratch,
                         std::string_view name, std::size_t ops) {
  std::string path = scratch.path() / fmt::format("{}-{}.json", name, ops);
  test::runProcess({self, "--write", std::string(name), std::to_string(ops), path});
  return path;
}

void measureWorkload(const char* self, std::string_view name) {
  const test::ScratchDirectory scratch;
  const std::string small = writeProgram(self, scratch, name, kOps / 10);
  const std::string large = writeProgram(self, scratch, name, kOps);
  const std::string binary = test::causalcheckBinary();
  const auto runs = medianRuns({{binary, "check", small}, {binary, "check", large}}, 3);
  const std::string phases = test::runProcess({self, "--phases", large}).out;
  fmt::print("{:30} check {:.3f} s, 10x the ops {:.3f} s ({:.1f}x), {:.0f} MB, status {}; {}", name,
             runs[0].cpuSeconds, runs[1].cpuSeconds, runs[1].cpuSeconds / runs[0].cpuSeconds,
             runs[1].peakMegabytes, runs[1].status, phases);
}

void measurePhases(const std::string& path) {
  Sources sources;
  SourceFile& file = sources.add(path, test::readFile(path));
  const auto parse = [&] {
    json::Document document(file);
    return timeline::loadTimeline(document);
  };
  const timeline::Timeline design = parse();
  const std::vector<double> seconds =
      medianSeconds({[&] { keep(parse()); }, [&] { keep(timeline::checkTimeline(design)); }}, 3);
  fmt::print("parse {:.3f} s, analyse {:.3f} s\n", seconds[0], seconds[1]);
}

void run(const char* self, const std::vector<std::string>& words) {
  const auto wanted = [&](std::string_view name) {
    return words.empty() || std::ranges::count(words, name) > 0;
  };
  if (words.size() == 2 && words[0] == "--phases") {
    measurePhases(words[1]);
    return;
  }
  if (wanted("clocks")) {
    for (const std::size_t axes : {16U, 64U, 255U}) measureClocks(axes);
  }
  for (const auto& [name, workload] : test::kWorkloads) {
    if (!wanted(name)) continue;
    if (words.size() == 4 && words[0] == "--write") {
      std::ofstream(words[3]) << test::largeQueueProgram(workload, std::stoul(words[2])).json();
    } else {
      measureWorkload(self, name);
    }
  }
}

}  // namespace
}  // namespace causalcheck::bench

int main(int argc, char** argv) { causalcheck::bench::run(argv[0], {argv + 1, argv + argc}); }
