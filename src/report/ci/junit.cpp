#include <fmt/format.h>
#include <fmt/ranges.h>

#include "causalcheck/report/location.h"
#include "causalcheck/support/text.h"
#include "report/renderers.h"

namespace causalcheck::report {
namespace {

/// For `printable` text, which is valid UTF-8 and has no control characters.
std::string xmlEscaped(std::string_view text) {
  std::string result;
  for (const char byte : text) {
    switch (byte) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      default: result += byte;
    }
  }
  // XML forbids these two, even as references.
  for (const std::string_view forbidden : {"\uFFFE", "\uFFFF"}) {
    for (std::size_t at = 0; (at = result.find(forbidden, at)) != std::string::npos;) {
      result.replace(at, forbidden.size(), "\uFFFD");
    }
  }
  return result;
}

std::string xmlValue(std::string_view text) { return xmlEscaped(printable(text)); }

struct CaseCounts {
  std::size_t tests = 0;
  std::size_t failures = 0;
  std::size_t errors = 0;
  std::size_t skipped = 0;

  std::string attributes() const {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, failures,
                       errors, skipped);
  }
};

class JunitSuite {
 public:
  JunitSuite(const Listing& listing, const FileReport& file, CaseCounts& total)
      : file_(file), path_(xmlValue(listing.pathOf(file.path))), total_(total) {
    for (const DesignReport& design : file.designs) {
      const std::span<const Entry> entries = listing.entriesOf(design);
      for (const Entry& entry : entries) addCase(entry);
      if (design.verdict() == Verdict::Clean && design.findings.empty()) {
        openCase(design, "clean", 0);
        cases_ += "/>\n";
      }
    }
  }

  std::string xml() const {
    return fmt::format("  <testsuite name=\"{}\" {}>\n{}  </testsuite>\n", path_, own_.attributes(),
                       cases_);
  }

 private:
  void count(std::size_t CaseCounts::*counter) {
    ++(own_.*counter);
    ++(total_.*counter);
  }

  /// GitLab keeps only the first of the cases that share a name, so a repeated name is numbered.
  void openCase(const DesignReport& design, std::string name, std::uint32_t line) {
    count(&CaseCounts::tests);
    if (file_.designs.size() > 1) name = fmt::format("{}: {}", design.name, name);
    name = xmlValue(name);
    if (const std::size_t uses = ++nameUses_[name]; uses > 1) name += fmt::format(" #{}", uses);
    cases_ += fmt::format(R"(    <testcase name="{0}" classname="{1}" file="{1}")", name, path_);
    if (line != 0) cases_ += fmt::format(R"( line="{}")", line);
  }

  void addCase(const Entry& entry) {
    const Finding& finding = *entry.finding;
    std::string name(finding.rule->id);
    if (!finding.subjects.empty()) name += fmt::format(" ({})", fmt::join(finding.subjects, ", "));
    const Location location = locate(file_, finding.span);
    openCase(*entry.design, name, location.file == file_.path ? location.begin.line : 0);
    cases_ += fmt::format(">\n      {}\n    </testcase>\n", outcomeOf(entry));
  }

  std::string outcomeOf(const Entry& entry) {
    if (const Suppressed* suppression = entry.suppression) {
      count(&CaseCounts::skipped);
      return fmt::format(R"(<skipped message="suppressed by {}{}{}"/>)", nameOf(suppression->by),
                         suppression->reason.empty() ? "" : ": ", xmlValue(suppression->reason));
    }
    // What could not be decided is an error, since a skipped case would let the run look green.
    const bool found = entry.kind == Entry::Kind::Found;
    count(found ? &CaseCounts::failures : &CaseCounts::errors);
    const std::string_view type = found ? nameOf(entry.finding->severity())
                                  : entry.kind == Entry::Kind::Undecided ? "undecided"
                                                                         : "unreadable";
    return fmt::format("<{0} type=\"{1}\" message=\"{2}\">{2}\n{3}</{0}>",
                       found ? "failure" : "error", type, xmlEscaped(headlineOf(entry)),
                       xmlEscaped(detailsOf(entry)));
  }

  const FileReport& file_;
  std::string path_;
  CaseCounts& total_;
  CaseCounts own_;
  std::map<std::string, std::size_t> nameUses_;
  std::string cases_;
};

}  // namespace

std::string renderJunit(const Listing& listing) {
  CaseCounts total;
  std::string suites;
  for (const FileReport& file : listing.files()) suites += JunitSuite(listing, file, total).xml();
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"causalcheck\" {}>\n{}</testsuites>\n",
      total.attributes(), suites);
}

}  // namespace causalcheck::report
