// Times every command, kind of input and output format as a whole process.
//
//     bench_whole [--seed N] [--rounds N] [FILTER]
//
// FILTER keeps the rows whose "table: shape: command" contains it. The tables are `start`, `jobs`,
// `run` and one for each kind.
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <utility>

#include "causalcheck/support/split.h"
#include "oracles/aie_engine/samples.h"
#include "oracles/timeline/generators.h"
#include "oracles/whole/workload.h"
#include "support/files.h"
#include "support/measure.h"

namespace causalcheck::bench {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

struct Options {
  unsigned seed = 2027;
  int rounds = 3;
  std::string filter;

  bool wants(std::string_view row) const { return row.find(filter) != std::string_view::npos; }
};

/// Generates in a process of its own, since a child's peak memory includes what its parent holds.
void writeApart(const test::ScratchDirectory& directory, const std::function<Files()>& generate) {
  const pid_t child = fork();
  if (child == 0) {
    for (const auto& [name, text] : generate()) directory.write(name, text);
    _exit(0);
  }
  int status = 1;
  waitpid(child, &status, 0);
  if (status != 0) throw std::runtime_error("cannot generate an input");
}

std::string titleOf(std::string_view arguments) {
  std::string title;
  for (const std::string_view word : split(arguments, " ")) {
    if (!word.starts_with('@')) title += fmt::format(" {}", word);
  }
  return title.substr(1);
}

std::string grouped(std::size_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

double megabytesIn(const fs::path& directory) {
  std::uintmax_t bytes = 0;
  for (const fs::path& file : test::filesIn(directory)) bytes += fs::file_size(file);
  return static_cast<double>(bytes) / 1e6;
}

/// Prints its heading before its first row, so that a filter leaves no empty table.
class Table {
 public:
  Table(std::string_view name, std::string_view columns) : name_(name), columns_(columns) {}

  void add(const std::string& row) {
    if (!std::exchange(hasRows_, true)) {
      const auto count = static_cast<std::size_t>(std::ranges::count(columns_, '|')) + 1;
      fmt::print("\n| {}{} |\n|{}\n", name_, columns_, each(count, "---|"));
    }
    fmt::print("| {} |\n", row);
    static_cast<void>(std::fflush(stdout));
  }

 private:
  std::string_view name_;
  std::string_view columns_;
  bool hasRows_ = false;
};

void measureGrowth(const Workload& workload, std::span<const std::string> commands, int rounds,
                   Table& table) {
  const test::ScratchDirectory small;
  const test::ScratchDirectory large;
  writeApart(small, [&] { return workload.generate(workload.size / 10); });
  writeApart(large, [&] { return workload.generate(workload.size); });
  std::string input = fmt::format("{} {} ({:.1f} MB)", grouped(workload.size), workload.shape,
                                  megabytesIn(large.path()));
  for (const std::string& arguments : commands) {
    const test::ScratchDirectory output;
    std::vector<Command> pair{commandOf(arguments, small.path()),
                              commandOf(arguments, large.path())};
    for (Command& command : pair)
      command.insert(command.end(), {"--output", output.path() / "out"});
    const std::vector<test::ProcessResult> runs = medianRuns(pair, rounds);
    table.add(fmt::format("{} | `{}` | {} | {:.1f} | {:.0f} | {:.1f}x | {:.0f} | {:.1f}",
                          std::exchange(input, ""), titleOf(arguments), runs[1].status,
                          runs[0].cpuSeconds * 1e3, runs[1].cpuSeconds * 1e3,
                          runs[1].cpuSeconds / runs[0].cpuSeconds, runs[1].peakMegabytes,
                          megabytesIn(output.path())));
  }
}

void measureGroup(const Group& group, const Options& options) {
  Table table(group.name,
              " | Command | Status | A tenth, ms | ms | Growth | Peak, MB | Output, MB");
  for (const Workload& workload : group.workloads) {
    std::vector<std::string> commands = workload.commands;
    std::erase_if(commands, [&](const std::string& arguments) {
      return !options.wants(
          fmt::format("{}: {}: {}", group.name, workload.shape, titleOf(arguments)));
    });
    if (!commands.empty()) measureGrowth(workload, commands, options.rounds, table);
  }
}

void measureStart(const Options& options) {
  constexpr std::string_view kSmallRuns[] = {
      "check @cfg/reduction-faulty.json",
      "check @cfg/duff.dot",
      "check @kernel/row-sum-hoisted.json",
      "check @timeline/double-buffer.faulty.json",
      "check @scope/mbarriers-faulty.json",
      "check @scope/reduction-fixed.json",
      "check @ptx/transpose-faulty.ptx",
      "check @ptx/transpose-fixed.ptx",
      "check @aie/copy.json",
      "check @aie/reduce.mlir",
      "check @aie/reduce.fixed.mlir",
      "check @aie/join.mlir --routing @aie/join.routing.mlir",
      "check @aie/reduce.mlir --format html",
      "rules",
      "explain aie-deadlock",
      "schema aie",
      "completion bash"};
  constexpr int kRoundsPerRound = 7;
  Table table("Small run", " | ms | `--version`, ms | Ratio");
  const fs::path examples = test::projectDirectory() / "examples";
  for (const std::string_view arguments : kSmallRuns) {
    std::string title(arguments);
    std::erase(title, '@');
    if (!options.wants("start: " + title)) continue;
    const auto runs = medianRuns({commandOf(arguments, examples), commandOf("--version", examples)},
                                 options.rounds * kRoundsPerRound);
    if (runs[0].status == 2) throw std::runtime_error(runs[0].out + runs[0].err);
    table.add(fmt::format("`{}` | {:.1f} | {:.1f} | {:.1f}x", title, runs[0].cpuSeconds * 1e3,
                          runs[1].cpuSeconds * 1e3, runs[0].cpuSeconds / runs[1].cpuSeconds));
  }
}

Files generatedDesigns(unsigned seed) {
  Files files;
  for (int index = 0; index < 40; ++index) {
    files[fmt::format("{}.mlir", index)] = aie::oracle::arrayText(1 + index % 4, 8, 16);
    files[fmt::format("{}.json", index)] = test::tangledQueueProgram(seed++, 200).json();
  }
  return files;
}

Files copiedExamples() {
  const fs::path examples = test::projectDirectory() / "examples";
  Files files;
  for (const fs::path& file : test::filesIn(examples)) {
    for (int copy = 0; copy < 10; ++copy) {
      files[std::to_string(copy) / file.lexically_relative(examples)] = test::readFile(file);
    }
  }
  return files;
}

/// The one figure in wall time, which needs two idle cores.
void measureJobs(const Options& options) {
  const std::pair<std::string, std::function<Files()>> trees[] = {
      {"80 generated designs", [&] { return generatedDesigns(options.seed); }},
      {"10 copies of `examples/`, tiny files", copiedExamples}};
  Table table("Directory", " | `--jobs 1`, ms | `--jobs 2`, ms | Ratio");
  for (const auto& [name, generate] : trees) {
    if (!options.wants("jobs: " + name)) continue;
    const test::ScratchDirectory directory;
    writeApart(directory, generate);
    const auto runs = medianRuns({commandOf("check @. --jobs 1", directory.path()),
                                  commandOf("check @. --jobs 2", directory.path())},
                                 options.rounds);
    table.add(fmt::format("{} | {:.0f} | {:.0f} | {:.2f}x", name, runs[0].wallSeconds * 1e3,
                          runs[1].wallSeconds * 1e3, runs[0].wallSeconds / runs[1].wallSeconds));
  }
}

Options optionsOf(std::span<char*> words) {
  Options options;
  for (; words.size() >= 2; words = words.subspan(2)) {
    const std::string_view name = words[0];
    if (name == "--seed") {
      options.seed = static_cast<unsigned>(std::stoul(words[1]));
    } else if (name == "--rounds") {
      options.rounds = std::max(1, std::stoi(words[1]));
    } else {
      throw std::runtime_error("usage: bench_whole [--seed N] [--rounds N] [FILTER]");
    }
  }
  if (!words.empty()) options.filter = words[0];
  return options;
}

void measureAll(const Options& options) {
  // Each run inherits these, so one that runs away shows as a status instead of stalling the rest.
  constexpr rlimit kSeconds{.rlim_cur = 5, .rlim_max = 5};
  constexpr rlimit kBytes{.rlim_cur = rlim_t{2} << 30U, .rlim_max = rlim_t{2} << 30U};
  setrlimit(RLIMIT_CPU, &kSeconds);
  setrlimit(RLIMIT_AS, &kBytes);

  measureStart(options);
  measureJobs(options);
  for (const Group& group : allWorkloads(options.seed)) measureGroup(group, options);
}

}  // namespace
}  // namespace causalcheck::bench

int main(int count, char** words) try {
  using namespace causalcheck::bench;
  measureAll(optionsOf(std::span(words, static_cast<std::size_t>(count)).subspan(1)));
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
