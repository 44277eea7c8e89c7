#include <algorithm>

#include "causalcheck/report/json_writer.h"
#include "causalcheck/report/location.h"
#include "report/renderers.h"

namespace causalcheck::report {
namespace {

std::string_view gitlabSeverity(const Entry& entry) {
  if (entry.kind == Entry::Kind::Unreadable) return "blocker";
  if (entry.kind == Entry::Kind::Undecided) return "major";
  if (entry.finding->severity() == Severity::Error) return "critical";
  return entry.finding->severity() == Severity::Warning ? "minor" : "info";
}

}  // namespace

std::string renderGitlab(const Listing& listing) {
  std::string out;
  JsonWriter json(out);
  json.beginArray();
  for (const Entry& entry : listing.entries()) {
    if (entry.kind == Entry::Kind::Suppressed) continue;
    const Location location = locate(*entry.file, entry.finding->span);
    json.beginObject().member("description", headlineOf(entry));
    json.member("check_name", entry.finding->rule->id).member("fingerprint", entry.fingerprint);
    json.member("severity", gitlabSeverity(entry));
    json.key("location").beginObject(JsonWriter::Flow::Inline);
    json.member("path", listing.pathOf(location.file)).key("lines").beginObject();
    json.member("begin", std::max(location.begin.line, 1U));
    json.member("end", std::max(location.end.line, 1U)).end().end().end();
  }
  json.end();
  return out;
}

}  // namespace causalcheck::report
