// Times `causalcheck check` on generated kernels of growing size, and beside Weft:
//
//     bench_ptx [--weft BINARY] [--limit SECONDS] [--ptx FILE]...
#include <fmt/format.h>

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "bench/support/measure.h"
#include "oracles/ptx/kernel_text.h"
#include "support/files.h"

namespace causalcheck::bench {
namespace {

/// The status of `timeout` when it has ended its command.
constexpr int kTimedOut = 124;

struct Options {
  std::string weft;
  std::string limit = "120";
  std::vector<std::string> files;
};

std::vector<std::string> checkCommand(const std::string& file) {
  return {test::causalcheckBinary(), "check", file};
}

std::string verdictOf(const test::ProcessResult& result) {
  return result.status == 0 ? "clean" : result.status == 1 ? "faulty" : "undecided";
}

/// Weft exits with 0 even when it finds races.
std::string verdictOfWeft(const test::ProcessResult& result) {
  if (result.status == kTimedOut) return "stopped";
  const bool isClean =
      result.status == 0 && result.out.find("No races detected") != std::string::npos;
  return isClean ? "clean" : "faulty";
}

/// Weft runs once, as it can take minutes.
void compareWithWeft(const Options& options) {
  fmt::print("| Kernel | Verdict | CPU s | MB | Weft verdict | CPU s | MB | Speed | Memory |\n");
  std::vector<std::vector<std::string>> commands;
  commands.reserve(options.files.size());
  for (const std::string& file : options.files) commands.push_back(checkCommand(file));
  const std::vector<test::ProcessResult> runs = medianRuns(commands);
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const std::string& file = options.files[at];
    const test::ProcessResult& ours = runs[at];
    fmt::print("| {} | {} | {:.3f} | {:.0f} |", std::filesystem::path(file).stem().string(),
               verdictOf(ours), ours.cpuSeconds, ours.peakMegabytes);
    if (!options.weft.empty()) {
      const test::ProcessResult weft =
          test::runProcess({"timeout", options.limit, options.weft, file});
      fmt::print(" {} | {:.1f} | {:.0f} | {:.0f}x | 1/{:.0f} |", verdictOfWeft(weft),
                 weft.cpuSeconds, weft.peakMegabytes, weft.cpuSeconds / ours.cpuSeconds,
                 weft.peakMegabytes / ours.peakMegabytes);
    }
    fmt::print("\n");
    std::fflush(stdout);
  }
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int copy = 0; copy < count; ++copy) all += text;
  return all;
}

const std::string kExchange =
    "st.shared.u32 [own], t;\nbar.sync 0;\nld.shared.u32 %r1, [mirror];\nbar.sync 0;\n";

std::string straightLine(int size) { return repeated(kExchange, size); }

std::string maskedAccesses(int size) {
  return repeated(
      "{ setp.ge.s32 %p1, t, n;\n@%p1 bra out;\nst.shared.u32 [own], t;\nout: }\nbar.sync 0;\n",
      size);
}

std::string knownTrips(int size) {
  return fmt::format(
      "mov.u32 %r2, 0;\nloop:\n{}add.u32 %r2, %r2, 1;\nsetp.lt.u32 %p1, %r2, {};\n@%p1 bra loop;\n",
      kExchange, size * 1000);
}

void measureGrowth() {
  const test::ScratchDirectory scratch;
  fmt::print("| Kernel | Verdict | CPU s | At ten times the size | Growth |\n");
  const std::pair<const char*, std::string (*)(int)> shapes[] = {
      {"2,000 exchanges in a row", straightLine},
      {"2,000 masked stores", maskedAccesses},
      {"a loop of 2,000,000 trips", knownTrips}};
  for (const auto& [name, body] : shapes) {
    const auto runs =
        medianRuns({checkCommand(scratch.write("small.ptx", ptx::kernelText(body(2000), 256))),
                    checkCommand(scratch.write("large.ptx", ptx::kernelText(body(20000), 256)))},
                   3);
    fmt::print("| {} | {} | {:.3f} | {:.3f} | {:.1f}x |\n", name, verdictOf(runs[1]),
               runs[0].cpuSeconds, runs[1].cpuSeconds, runs[1].cpuSeconds / runs[0].cpuSeconds);
  }
}

int run(std::span<char*> arguments) {
  Options options;
  for (; !arguments.empty(); arguments = arguments.subspan(2)) {
    const std::string name = arguments[0];
    if (arguments.size() < 2 || (name != "--weft" && name != "--limit" && name != "--ptx")) {
      fmt::print(stderr, "usage: bench_ptx [--weft BINARY] [--limit SECONDS] [--ptx FILE]...\n");
      return 2;
    }
    (name == "--weft"    ? options.weft
     : name == "--limit" ? options.limit
                         : options.files.emplace_back()) = arguments[1];
  }
  if (options.files.empty()) {
    measureGrowth();
  } else {
    compareWithWeft(options);
  }
  return 0;
}

}  // namespace
}  // namespace causalcheck::bench

int main(int count, char** arguments) {
  return causalcheck::bench::run(std::span(arguments, static_cast<std::size_t>(count)).subspan(1));
}
