#include <fmt/format.h>

#include "causalcheck/report/location.h"
#include "report/renderers.h"

namespace causalcheck::report {
namespace {

constexpr std::string_view kSpecialInMessages = "%\r\n";
constexpr std::string_view kSpecialInProperties = "%\r\n:,";

std::string commandEscaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char byte : text) {
    if (special.find(byte) == std::string_view::npos) {
      result += byte;
    } else {
      result += fmt::format("%{:02X}", static_cast<unsigned>(byte));
    }
  }
  return result;
}

std::string positionProperties(const Location& location) {
  if (location.source == nullptr) return {};
  std::string text = fmt::format(",line={},endLine={}", location.begin.line, location.end.line);
  // GitHub takes columns only within one line.
  if (location.begin.line != location.end.line) return text;
  return text + fmt::format(",col={},endColumn={}", location.begin.column, location.end.column);
}

}  // namespace

std::string renderGithub(const Listing& listing) {
  std::string out;
  for (const Entry& entry : listing.entries()) {
    if (entry.kind == Entry::Kind::Suppressed) continue;
    const Severity severity = entry.finding->severity();
    const Location location = locate(*entry.file, entry.finding->span);
    out += fmt::format(
        "::{} file={}{},title={}::{}\n", severity == Severity::Note ? "notice" : nameOf(severity),
        commandEscaped(listing.pathOf(location.file), kSpecialInProperties),
        positionProperties(location), entry.finding->rule->id,
        commandEscaped(headlineOf(entry) + '\n' + detailsOf(entry), kSpecialInMessages));
  }
  // A step shows only ten annotations of each level, so the log ends with the whole count.
  return out + "causalcheck: " + listing.summary() + '\n';
}

}  // namespace causalcheck::report
