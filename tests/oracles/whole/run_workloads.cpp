// What all kinds share: report formats, suppression, directories and damaged input.
#include <fmt/format.h>

#include "causalcheck/report/formats.h"
#include "oracles/whole/workload.h"

namespace causalcheck::bench {
namespace {

constexpr std::string_view kRacingPair =
    R"({"id": "w<i>", "queue": "p", "writes": ["b<i>"]}, {"id": "r<i>", "queue": "q", "reads": ["b<i>"])";

/// A timeline on one line. `extra` is added to each op with a finding.
Files racingPairs(std::size_t count, std::string_view extra = "") {
  return design(
      "timeline",
      fmt::format(R"("queues": [{{"id": "p"}}, {{"id": "q"}}], "buffers": [{}], "ops": [{}])",
                  each(count, R"({"id": "b<i>", "bytes": 4})", ","),
                  each(count, fmt::format("{}{}}}", kRacingPair, extra), ",")));
}

Files suppressedRaces(std::size_t count) {
  return racingPairs(count, R"(, "x-causalcheck-ignore": {"timeline-race": "Known."})");
}

Files configuredRaces(std::size_t count) {
  Files files = racingPairs(count);
  files["settings.json"] = fmt::format(
      R"({{"version": 1, "suppress": [{}]}})",
      each(count, R"({"rule": "timeline-race", "subject": "r<i>", "reason": "Known."})", ","));
  return files;
}

Files staleBaseline(std::size_t count) {
  Files files =
      design("cfg", fmt::format(R"("functions": [{}])",
                                each(count, R"({"name": "f<i>", "blocks": [{"id": "a"}]})", ",")));
  files["known.json"] = fmt::format(
      R"({{"version": 1, "findings": [{}]}})",
      each(count, R"({"file": "design.json", "design": "f<i>", "rule": "cfg-unreachable-block"})",
           ","));
  return files;
}

Files smallFiles(std::size_t count) {
  Files files;
  for (std::size_t index = 0; index < count; ++index) {
    files[fmt::format("tree/{}/{}.json", index / 50, index)] = racingPairs(1).begin()->second;
  }
  return files;
}

Files configuredFiles(std::size_t count) {
  Files files = smallFiles(count);
  files["tree/.causalcheck.json"] =
      fmt::format(R"({{"version": 1, "files": [{}]}})",
                  each(100, R"({"match": "<i>.json", "ignore": ["timeline-race"]})", ","));
  return files;
}

Files unknownNames(std::size_t count) {
  return design("cfg",
                fmt::format(R"("blocks": [{}])",
                            each(count, R"({"id": "block<i>", "succs": ["blok<i>"]})", ",")));
}

Files brackets(std::size_t count) {
  return {{"a.json", std::string(count, '[')},
          {"a.mlir", each(count / 8, "module {")},
          {"a.ptx", ".version 8.7\n.target sm_90\n.entry k() " + std::string(count, '{')},
          {"a.dot", "digraph " + std::string(count, '{')}};
}

}  // namespace

Group runWorkloads() {
  return {
      "run",
      {{"races, on one line", 5'000, [](std::size_t count) { return racingPairs(count); },
        inFormats("check @", report::kFormatNames, {"check @ --write-baseline @known.json"})},
       {"races, suppressed in place", 10'000, suppressedRaces},
       {"races, suppressed by name", 10'000, configuredRaces, {"check @ --config @settings.json"}},
       {"stale baseline entries", 20'000, staleBaseline, {"check @ --baseline @known.json"}},
       {"small files", 2'000, smallFiles, inFormats("check @tree", "text|html")},
       {"small files, 100 with settings", 1'000, configuredFiles, {"check @tree"}},
       {"keys in one object", 200'000,
        [](std::size_t count) {
          return design("cfg", each(count, R"("x-<i>": 0, )") + R"("blocks": [{"id": "a"}])");
        }},
       {"misspelt names", 100'000, unknownNames},
       {"opening brackets", 10'000'000, brackets, {"check @a.json @a.mlir @a.ptx @a.dot"}}}};
}

}  // namespace causalcheck::bench
