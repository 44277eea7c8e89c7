// Times `check` on scope designs of 1,024 threads: against stepping one thread at a time, and at
// ten times the statements and the trips.
#include <fmt/format.h>

#include <limits>
#include <stdexcept>

#include "causalcheck/analysis/gpu/scope/check.h"
#include "oracles/gpu/loaded_design.h"
#include "support/files.h"
#include "support/measure.h"

namespace causalcheck::gpu {
namespace {

struct Workload {
  std::string_view name;
  /// Statements that can be repeated, within a loop whose counter is `k`.
  std::string_view round;
  /// For the comparison with stepping one thread at a time.
  int trips = 100;
};

constexpr std::array kWorkloads{
    Workload{"exchange", R"(
{"op": "write", "buffer": "tile", "offset": {"cta_thread": 4}, "bytes": 4}, {"op": "sync"},
{"op": "read", "buffer": "tile", "offset": {"cta_thread": -4, "constant": 4092}, "bytes": 4},
{"op": "sync"})"},
    Workload{"transpose", R"(
{"op": "write", "buffer": "tile", "offset": {"cta_warp": 132, "warp_thread": 4}, "bytes": 4},
{"op": "sync"},
{"op": "read", "buffer": "tile", "offset": {"cta_warp": 4, "warp_thread": 132}, "bytes": 4},
{"op": "sync"})"},
    Workload{"named barriers", R"(
{"if": {"binding": "cta_warpgroup", "range": [0, 4]},
 "then": [{"op": "write", "buffer": "tile", "offset": {"cta_thread": 16}, "bytes": 16},
          {"op": "arrive", "barrier": 1, "count": 1024}, {"op": "sync", "barrier": 2, "count": 1024}],
 "else": [{"op": "sync", "barrier": 1, "count": 1024},
          {"op": "read", "buffer": "tile", "offset": {"warpgroup_thread": 16}, "bytes": 16},
          {"op": "collective", "group": "warpgroup"}, {"op": "arrive", "barrier": 2, "count": 1024}]})"},
    Workload{"mbarriers", R"(
{"op": "copy", "buffer": "tile", "offset": {"cta_thread": 8}, "bytes": 8}, {"op": "copy_commit"},
{"op": "copy_wait"}, {"op": "mbarrier_arrive", "mbarrier": "gates"},
{"op": "mbarrier_wait", "mbarrier": "gates", "parity": 0},
{"op": "read", "buffer": "tile", "offset": {"warp_thread": 8}, "bytes": 8},
{"op": "mbarrier_arrive", "mbarrier": "gates"}, {"op": "mbarrier_wait", "mbarrier": "gates", "parity": 1})",
             3},
    Workload{"barriers only", R"({"op": "sync"}, {"op": "warp_sync"})"},
};

std::string designOf(const Workload& workload, int rounds, int trips) {
  std::string body(workload.round);
  for (int round = 1; round < rounds; ++round) body += fmt::format(",{}", workload.round);
  return fmt::format(R"({{"kind": "scope", "version": 1, "launch": {{"threads": 1024}},
"shared": [{{"id": "tile", "bytes": 8192}}], "mbarriers": [{{"id": "gates"}}],
"body": [{{"if": {{"binding": "cta_thread", "range": [0, 1]}},
           "then": [{{"op": "mbarrier_init", "mbarrier": "gates", "count": 1024}}]}},
         {{"op": "sync"}}, {{"loop": {}, "counter": "k", "body": [{}]}}]}})",
                     trips, body);
}

void compareWithOneThreadAtATime(const Workload& workload) {
  const oracle::LoadedDesign design(designOf(workload, 1, workload.trips));
  const auto run = [&](bool oneThreadAtATime) {
    return [&design, oneThreadAtATime] {
      const scope::CheckOptions options{.budget = std::numeric_limits<std::uint64_t>::max(),
                                        .oneThreadAtATime = oneThreadAtATime};
      if (scope::check(*design, options).verdict() != Verdict::Clean)
        throw std::runtime_error("not clean");
    };
  };
  const std::vector<double> seconds = bench::medianSeconds({run(false), run(true)});
  fmt::print("{:16} by warps {:7.2f} ms, by threads {:7.1f} ms: {:5.1f}x\n", workload.name,
             seconds[0] * 1e3, seconds[1] * 1e3, seconds[1] / seconds[0]);
}

/// No trip is skipped in loops as short as these.
void measureGrowth(const Workload& workload) {
  const test::ScratchDirectory directory;
  std::vector<std::vector<std::string>> commands;
  for (const auto& [rounds, trips] : {std::pair{400, 1}, {4000, 1}, {1, 400}, {1, 4000}}) {
    const std::string name = fmt::format("{}x{}.json", rounds, trips);
    commands.push_back({test::causalcheckBinary(), "check",
                        directory.write(name, designOf(workload, rounds, trips))});
  }
  const std::vector<test::ProcessResult> runs = bench::medianRuns(commands);
  for (const test::ProcessResult& run : runs) {
    if (run.status != 0) throw std::runtime_error(run.out + run.err);
  }
  fmt::print("{:16} 10x statements: {:4.1f}x ({:.0f} ms), 10x trips: {:4.1f}x ({:.0f} ms)\n",
             workload.name, runs[1].cpuSeconds / runs[0].cpuSeconds, runs[1].cpuSeconds * 1e3,
             runs[3].cpuSeconds / runs[2].cpuSeconds, runs[3].cpuSeconds * 1e3);
}

}  // namespace
}  // namespace causalcheck::gpu

int main() try {
  for (const auto& workload : causalcheck::gpu::kWorkloads)
    causalcheck::gpu::compareWithOneThreadAtATime(workload);
  for (const auto& workload : causalcheck::gpu::kWorkloads)
    causalcheck::gpu::measureGrowth(workload);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
