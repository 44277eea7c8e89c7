#include <fmt/format.h>

#include <cerrno>
#include <optional>
#include <system_error>

#include "oracles/whole/workload.h"
#include "support/process.h"
#include "support/test.h"

namespace causalcheck::test {
namespace {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

ProcessResult runWithin(std::size_t bytes, std::vector<std::string> command) {
  command.insert(command.begin(), {"prlimit", fmt::format("--as={}", bytes), "--"});
  return runProcess(command);
}

/// The address space in which the program can just start. Nothing under a sanitizer, which
/// reserves terabytes.
std::optional<std::size_t> spaceToStart() {
  for (std::size_t bytes = 4 * kMebibyte; bytes <= 64 * kMebibyte; bytes += kMebibyte / 4) {
    if (runWithin(bytes, {causalcheckBinary(), "--version"}).status == 0) {
      // What the loader needs varies a little from run to run.
      return bytes + kMebibyte / 4;
    }
  }
  REQUIRE(runProcess({"prlimit", "--as=unlimited", "--", "true"}).status != 127);
  WARN("skipped: this build cannot start with limited memory");
  return std::nullopt;
}

struct Inputs : ScratchDirectory {
  explicit Inputs(const bench::Files& files) {
    for (const auto& [name, text] : files) write(name, text);
  }
};

/// Raises the limit until the command gives its full result. Returns how often it ran out.
int runOutOfMemory(const std::vector<std::string>& command, std::size_t start) {
  const ProcessResult full = runProcess(command);
  int failures = 0;
  for (std::size_t extra = 0;; extra += kMebibyte / 4 + extra / 2, ++failures) {
    const ProcessResult run = runWithin(start + extra, command);
    if (run.status == full.status && run.out == full.out) return failures;
    CAPTURE(extra, run.err, run.out.substr(0, 400));
    REQUIRE(run.status == 2);
    // A call into the C library that fails is reported in that library's words.
    const std::string said = run.out + run.err;
    REQUIRE((contains(said, "ran out of memory") ||
             contains(said, std::generic_category().message(ENOMEM))));
    REQUIRE(extra < 256 * kMebibyte);
  }
}

TEST_CASE("running out of memory is a message and status 2, for every command and format") {
  const std::optional<std::size_t> start = spaceToStart();
  if (!start) return;
  for (const bench::Group& group : bench::allWorkloads(1)) {
    int failures = 0;
    for (const bench::Workload& workload : group.workloads) {
      const Inputs inputs(workload.generate(workload.size / 10));
      for (const std::string& arguments : workload.commands) {
        CAPTURE(group.name, workload.shape, arguments);
        failures += runOutOfMemory(bench::commandOf(arguments, inputs.path()), *start);
      }
    }
    CHECK(failures > 0);
  }
  for (const char* arguments : {"rules", "explain aie-deadlock", "schema aie", "completion zsh"}) {
    CAPTURE(arguments);
    runOutOfMemory(bench::commandOf(arguments, {}), *start);
  }
}

TEST_CASE("the deepest input does not crash when the heap has left no room for the stack") {
  const std::optional<std::size_t> start = spaceToStart();
  if (!start) return;
  // The padding fills the heap before the nesting is read.
  const std::string condition = bench::each(500, R"({"not": )") +
                                R"({"binding": "cta_thread", "range": [0, 64]})" +
                                std::string(500, '}');
  const Inputs inputs(
      bench::design("scope", fmt::format(R"("x-padding": [{}], "launch": {{"threads": 64}},
"body": [{{"if": {}, "then": []}}])",
                                         bench::each(30'000, "0", ","), condition)));
  const std::vector<std::string> command = bench::commandOf("check @", inputs.path());
  int status = 2;
  for (std::size_t extra = 0; status == 2 && extra < 8 * kMebibyte; extra += kMebibyte / 32) {
    status = runWithin(*start + extra, command).status;
  }
  CHECK(status == 0);
}

TEST_CASE("input past a limit is refused in little memory") {
  const std::optional<std::size_t> start = spaceToStart();
  if (!start) return;
  const std::string cfg = R"({"kind": "cfg", "version": 1, )";
  const auto [name, text, message] = GENERATE_COPY(table<std::string, std::string, std::string>({
      {"a.json", std::string(kMebibyte, '['), "512"},
      {"a.mlir", bench::each(100'000, "module {"), "200"},
      {"a.ptx", ".version 8.7\n.target sm_90\n.entry k() " + std::string(kMebibyte, '{'), "256"},
      {"a.dot", "digraph " + std::string(kMebibyte, '{'), "256"},
      {"a.dot", fmt::format("digraph {{ {{{0}}} -> {{{0}}} }}", bench::each(5000, "n<i> ")),
       "1000000"},
      {"a.json", cfg + R"("csr": {"node_count": 4294967296, "offsets": [0, 0], "targets": []}})",
       "4294967296"},
  }));
  const ScratchDirectory scratch;
  const ProcessResult run =
      runWithin(*start + 8 * kMebibyte, {causalcheckBinary(), "check", scratch.write(name, text)});
  CAPTURE(run.out);
  CHECK(run.status == 2);
  CHECK(contains(run.out, name + ":"));
  CHECK(contains(run.out.substr(0, run.out.find('\n')), message));
}

TEST_CASE("a file past the size limit is refused before it is read") {
  const std::optional<std::size_t> start = spaceToStart();
  if (!start) return;
  const ScratchDirectory scratch;
  const std::string file = scratch.write("huge.json", "{");
  std::filesystem::resize_file(file, 1024 * kMebibyte + 1);
  const std::string command =
      GENERATE("check", "convert", "dominators", "schedule", "frontiers", "scopes", "streams");
  const ProcessResult run = runWithin(*start + kMebibyte, {causalcheckBinary(), command, file});
  CHECK(run.status == 2);
  CHECK(contains(run.out + run.err, "larger than the limit of 1 GiB"));
}

TEST_CASE("a report grows no faster than its input, however long a name is") {
  int shapes = 0;
  for (const bench::Group& group : bench::allWorkloads(1)) {
    for (const bench::Workload& workload : group.workloads) {
      if (!contains(workload.shape, "one long name")) continue;
      const auto reportBytes = [&](std::size_t size) {
        const Inputs inputs(workload.generate(size));
        const ProcessResult run =
            runProcess(bench::commandOf("check @ --format json", inputs.path()));
        CHECK(run.status == 1);
        return run.out.size();
      };
      CAPTURE(group.name, workload.shape);
      CHECK(reportBytes(500) < 6 * reportBytes(100));
      ++shapes;
    }
  }
  CHECK(shapes == 5);
}

}  // namespace
}  // namespace causalcheck::test
