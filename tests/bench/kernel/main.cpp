// Times scheduling against the all-pairs construction, and the growth of scheduling and judging.
// With arguments, it compares on those kernel files instead of generated ones.
#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <stdexcept>

#include "causalcheck/analysis/kernel/judge.h"
#include "causalcheck/analysis/kernel/scheduler.h"
#include "oracles/kernel/generator.h"
#include "oracles/kernel/oracles.h"
#include "support/files.h"
#include "support/measure.h"

namespace causalcheck::kernel {
namespace {

/// About the share of control ops in tiled kernels.
std::string typicalKernel(std::size_t ops) {
  return randomKernel({.ops = ops, .controlPercent = 13}, 7);
}

/// Includes finding the scopes, as the all-pairs side does.
std::optional<Order> linearOrder(const Kernel& kernel, RuleSet rules) {
  return schedule(kernel, Scopes(kernel), rules).order;
}

void compareWithAllPairs(const std::string& label, std::string json) {
  const Loaded input(std::move(json));
  if (linearOrder(input.kernel, RuleSet::Zyx) != allPairsOrder(input.kernel)) {
    throw std::logic_error("the orders differ");
  }
  const std::vector<double> seconds = bench::medianSeconds({
      [&] { bench::keep(allPairsOrder(input.kernel)); },
      [&] { bench::keep(linearOrder(input.kernel, RuleSet::Zyx)); },
      [&] { bench::keep(linearOrder(input.kernel, RuleSet::Safe)); },
  });
  fmt::print(
      "{:14} {:7} ops  all pairs {:9.3f} ms  zyx rules {:7.3f} ms ({:.1f}x)  safe {:7.3f} ms\n",
      label, input.kernel.ops.size(), seconds[0] * 1e3, seconds[1] * 1e3, seconds[0] / seconds[1],
      seconds[2] * 1e3);
}

void printGrowth(std::string_view label, double small, double large) {
  fmt::print("  {:28} {:8.2f} ms -> {:8.2f} ms  ({:.1f}x)", label, small * 1e3, large * 1e3,
             large / small);
}

void measureGrowth(std::string smallText, std::string largeText) {
  const std::array<Loaded, 2> inputs{Loaded(std::move(smallText)), Loaded(std::move(largeText))};
  fmt::print("analysis alone, {} -> {} ops\n", inputs[0].kernel.ops.size(),
             inputs[1].kernel.ops.size());
  std::vector<std::function<void()>> work;
  for (const Loaded& input : inputs) {
    work.emplace_back([&input] { bench::keep(linearOrder(input.kernel, RuleSet::Safe)); });
    for (const RuleSet rules : {RuleSet::Safe, RuleSet::Zyx}) {
      work.emplace_back([&input, order = linearOrder(input.kernel, rules).value()] {
        bench::keep(judge(input.kernel, input.scopes, order));
      });
    }
  }
  const std::vector<double> seconds = bench::medianSeconds(work, 9);
  const std::array labels{"schedule", "judge a legal order", "judge zyx's order"};
  for (std::size_t job = 0; job < labels.size(); ++job) {
    printGrowth(labels[job], seconds[job], seconds[job + labels.size()]);
    fmt::print("\n");
  }
}

/// Runs before anything large is in memory, since a child's peak includes its parent's.
void measureCommands(const test::ScratchDirectory& directory, const std::string& small,
                     const std::string& large) {
  const std::string binary = test::causalcheckBinary();
  const std::string out = directory.path() / "out";
  const auto measure = [&](std::string_view label, const auto& commandFor) {
    const auto runs =
        bench::medianRuns({commandFor(small, out + "1"), commandFor(large, out + "2")});
    printGrowth(label, runs[0].cpuSeconds, runs[1].cpuSeconds);
    fmt::print("  {:.0f} MB\n", runs[1].peakMegabytes);
  };
  using Command = std::vector<std::string>;
  measure("schedule", [&](const std::string& file, const std::string& result) {
    return Command{binary, "schedule", file, "--output", result};
  });
  measure("schedule --format dot", [&](const std::string& file, const std::string& result) {
    return Command{binary, "schedule", file, "--format", "dot", "--output", result};
  });
  measure("schedule --format json", [&](const std::string& file, const std::string& result) {
    return Command{binary, "schedule", file, "--format", "json", "--output", result};
  });
  measure("check that output", [&](const std::string& /*file*/, const std::string& result) {
    return Command{binary, "check", result};
  });
  measure("check --schedule", [&](const std::string& file, const std::string& result) {
    return Command{binary, "check", file, "--schedule", result};
  });
}

void runAll() {
  const test::ScratchDirectory directory;
  const std::string small = directory.write("small.json", typicalKernel(50'000));
  const std::string large = directory.write("large.json", typicalKernel(500'000));
  fmt::print("whole process, 50,000 -> 500,000 ops\n");
  measureCommands(directory, small, large);
  measureGrowth(test::readFile(small), test::readFile(large));
  measureGrowth(nestedKernel(15'000), nestedKernel(150'000));
  for (const std::size_t ops : {1'000, 10'000, 100'000}) {
    compareWithAllPairs("straight line", straightLineKernel(ops));
  }
  for (const std::size_t ops : {800, 30'000}) compareWithAllPairs("nested", typicalKernel(ops));
}

}  // namespace
}  // namespace causalcheck::kernel

int main(int argc, char** argv) try {
  using namespace causalcheck;
  if (argc == 1) kernel::runAll();
  for (const char* path : std::span(argv, static_cast<std::size_t>(argc)).subspan(1)) {
    kernel::compareWithAllPairs(path, test::readFile(path));
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
