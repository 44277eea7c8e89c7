#include "causalcheck/diag/rules/aie_routing.h"
#include "causalcheck/report/dot.h"
#include "causalcheck/report/excerpt.h"
#include "causalcheck/report/text_report.h"
#include "causalcheck/support/text.h"
#include "support/process.h"
#include "support/test.h"

namespace causalcheck::test {
namespace {

TEST_CASE("an error violates its property, and a possible finding leaves it undecided") {
  DesignReport report;
  report.markChecked(Property::Routed);
  CHECK(report.verdict() == Verdict::Clean);

  report.add({.rule = &kAieDeadEnd, .certainty = Certainty::Possible});
  CHECK(report.findings.back().severity() == Severity::Warning);
  CHECK(report.verdict() == Verdict::Undecided);
  CHECK(report.undecided.size() == 1);

  report.add({.rule = &kAieDeadEnd});
  report.markChecked(Property::Routed);
  report.markUndecided(Property::Routed, "a budget ran out");
  report.findings.clear();
  CHECK(report.is(Property::Routed, Outcome::Violated));
  CHECK(report.verdict() == Verdict::Faulty);
}

TEST_CASE("the text report shows excerpts, steps, assumptions and help") {
  const auto sources = std::make_shared<Sources>();
  SourceFile& file = sources->add("a.mlir", "one\r\n\t\xC3\xA9 two three\r\n");
  file.setOrigin(file.span(0, 3), file.addOrigin({"design.py", {7, 2}}));
  DesignReport design{.name = "main", .kind = "aie", .assumptions = {"An ideal fabric."}};
  design.markChecked(Property::WellFormed);
  design.add({.rule = &kAieDeadEnd,
              .span = file.span(9, 12),
              .message = "`x\n::error::y\x1B[2J` is lost",
              .label = "here",
              .notes = {{file.span(0, 3), "declared"}},
              .witness = {{"core", "waits", file.span(13, 18)}},
              .assumptions = {"It runs."},
              .help = "Connect it.",
              .count = 3});
  const FileReport report{"a.mlir", sources, {design}};
  CHECK(report::renderText({&report, 1}, {}) ==
        "error[aie-dead-end]: `x\\n::error::y\\u001b[2J` is lost\n"
        " --> a.mlir:2:4\n"
        "  |\n"
        "2 |  \xC3\xA9 two three\n"
        "  |    ^^^ here\n"
        " ::: a.mlir:1:1 (from design.py:7:2)\n"
        "  |\n"
        "1 | one\n"
        "  | --- declared\n"
        "  = witness:\n"
        "    1. core: waits\n"
        "       at a.mlir:2:8\n"
        "  = note: this occurs 3 times\n"
        "  = assumes: It runs.\n"
        "  = help: Connect it.\n"
        "\n"
        "faulty: a.mlir (aie `main`)\n"
        "  violated: routed\n"
        "  holds: well-formed\n"
        "  assumes: An ideal fabric.\n");
  CHECK(contains(report::renderText({&report, 1}, {.colour = true}), "\x1B[31merror"));
}

TEST_CASE("positions and excerpts on one very long line are right and short") {
  std::string line;
  for (int i = 0; i < 5000; ++i) line += "\xE2\x82\xAC";
  Sources sources;
  const SourceFile& file = sources.add("long.json", "\n" + line + "X" + line);
  const std::size_t mark = file.text().find('X');
  CHECK(file.lineColumn(mark).line == 2);
  CHECK(file.lineColumn(mark).column == 5001);
  const report::Excerpt excerpt = report::excerptOf(file, file.span(mark, mark + 1));
  CHECK(excerpt.marked == "X");
  CHECK(excerpt.before.size() + excerpt.after.size() < 140);
  CHECK_FALSE(contains(excerpt.before + excerpt.after, "\\x"));
}

TEST_CASE("control characters and invalid UTF-8 become visible") {
  CHECK(printable("gr\xC3\xBCn") == "gr\xC3\xBCn");
  CHECK(printable("a\xFF\xC2\x9B\r") == "a\\xff\\u009b\\u000d");
}

TEST_CASE("names in DOT stay text") {
  const std::string name = R"(a"]; x -> y [label="\N &lt;\)";
  std::string dot;
  report::writeDot({.title = name, .nodes = {{.label = name}}, .edges = {{0, 0, name}}}, dot);
  const ProcessResult drawn = runProcess({"dot", "-Tsvg"}, dot);
  REQUIRE(drawn.status == 0);
  CHECK(contains(drawn.out, R"(label=&quot;\N &amp;lt;\</text>)"));
  CHECK_FALSE(contains(drawn.out, "node2"));
}

}  // namespace
}  // namespace causalcheck::test
