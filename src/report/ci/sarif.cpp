#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "causalcheck/report/json_writer.h"
#include "causalcheck/report/location.h"
#include "causalcheck/support/text.h"
#include "causalcheck/support/version.h"
#include "report/renderers.h"

namespace causalcheck::report {
namespace {

constexpr std::string_view kSarifSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Past any of these, GitHub refuses the whole upload.
constexpr std::size_t kMostResults = 25'000;
constexpr std::size_t kMostFlowSteps = 10'000;
constexpr std::size_t kMostRelatedPlaces = 1'000;

std::string uriOf(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    if (std::isalnum(code) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos) {
      uri += byte;
    } else {
      uri += fmt::format("%{:02X}", code);
    }
  }
  return uri;
}

enum class Within : std::uint8_t { Message, Link };

/// Braces would be read as placeholders, and `[text](target)` as a link.
std::string sarifEscaped(std::string_view raw, Within within = Within::Message) {
  const std::string text = printable(raw);
  std::string result;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    const bool endsLink = byte == ']' && text[at + 1] == '(';
    if (endsLink || (within == Within::Link && (byte == '[' || byte == ']' || byte == '\\'))) {
      result += '\\';
    }
    result.append(byte == '{' || byte == '}' ? 2 : 1, byte);
  }
  return result;
}

/// The entries that become results. If there are too many, the least important are left out.
std::vector<const Entry*> openEntriesOf(const Listing& listing) {
  std::vector<const Entry*> entries;
  for (const Entry& entry : listing.entries()) {
    if (entry.kind != Entry::Kind::Suppressed) entries.push_back(&entry);
  }
  if (entries.size() > kMostResults) {
    std::ranges::stable_sort(entries, {}, [](const Entry* entry) {
      return std::pair(entry->kind, -static_cast<int>(entry->finding->severity()));
    });
  }
  return entries;
}

/// The indices of the witness steps, in a flow for each actor where they run side by side.
/// A wait cycle or a chain of dependences reads best as a single flow.
std::vector<std::vector<std::size_t>> threadFlowsOf(const Finding& finding) {
  const std::optional<Property> property = finding.rule->property;
  const bool byActor = property == Property::RaceFree || property == Property::Convergent;
  std::vector<std::vector<std::size_t>> flows;
  std::map<std::string_view, std::size_t> flowOf;
  for (std::size_t step = 0; step < std::min(finding.witness.size(), kMostFlowSteps); ++step) {
    const std::string_view actor = finding.witness[step].actor;
    const auto [flow, isNew] = flowOf.try_emplace(byActor ? actor : "", flows.size());
    if (isNew) flows.emplace_back();
    flows[flow->second].push_back(step);
  }
  return flows;
}

struct RelatedPlace {
  Location location;
  std::string message;
};

std::vector<RelatedPlace> relatedPlacesOf(const Entry& entry) {
  std::vector<RelatedPlace> places;
  const auto addOrigins = [&](const Location& location) {
    for (const Origin& origin : location.origins) {
      if (origin.file.empty()) continue;
      places.push_back(
          {{.file = origin.file, .begin = origin.position, .end = origin.position},
           fmt::format("{} {}", &origin == location.origins.data() ? "from" : "inlined at",
                       placeName(origin.file, origin.position))});
    }
  };
  addOrigins(locate(*entry.file, entry.finding->span));
  for (const Note& note : entry.finding->notes) {
    if (!note.span.known()) continue;
    const Location location = locate(*entry.file, note.span);
    places.push_back({location, note.message.empty() ? "see also" : note.message});
    addOrigins(location);
  }
  places.resize(std::min(places.size(), kMostRelatedPlaces));
  return places;
}

/// GitHub shows a related place only through a link in the message.
std::string resultMessage(const Finding& finding, std::span<const RelatedPlace> related) {
  std::string text = sarifEscaped(finding.message);
  for (std::size_t index = 0; index < related.size(); ++index) {
    text +=
        fmt::format("\n[{}]({})", sarifEscaped(related[index].message, Within::Link), index + 1);
  }
  for (const Note& note : finding.notes) {
    if (!note.span.known()) text += "\nNote: " + sarifEscaped(note.message);
  }
  if (finding.count > 1) text += fmt::format("\nThis occurs {} times.", finding.count);
  if (finding.certainty == Certainty::Possible) text += "\nThis is possible, not proved.";
  for (const std::string& assumption : finding.assumptions) {
    text += "\nAssumes: " + sarifEscaped(assumption);
  }
  if (!finding.help.empty()) text += "\nHelp: " + sarifEscaped(finding.help);
  return text;
}

class SarifRun {
 public:
  SarifRun(const Listing& listing, JsonWriter& json) : listing_(listing), json_(json) {}

  void write() {
    std::vector<const Entry*> entries = openEntriesOf(listing_);
    const std::size_t leftOut = entries.size() - std::min(entries.size(), kMostResults);
    entries.resize(entries.size() - leftOut);

    json_.beginObject();
    writeTool(entries);
    writeInvocation(leftOut);
    json_.member("columnKind", "unicodeCodePoints").key("results").beginArray();
    for (const Entry* entry : entries) writeResult(*entry);
    json_.end().end();
  }

 private:
  static constexpr JsonWriter::Flow kOneLine = JsonWriter::Flow::Inline;

  void writeText(std::string_view key, std::string_view text) {
    json_.key(key).beginObject(kOneLine).member("text", text).end();
  }

  void writeTool(std::span<const Entry* const> entries) {
    json_.key("tool").beginObject().key("driver").beginObject().member("name", "causalcheck");
    json_.member("version", version()).member("semanticVersion", version());
    json_.key("rules").beginArray();
    for (const Entry* entry : entries) {
      const Rule* rule = entry->finding->rule;
      if (ruleIndex_.try_emplace(rule->id, ruleIndex_.size()).second) writeRule(*rule);
    }
    json_.end().end().end();
  }

  void writeRule(const Rule& rule) {
    json_.beginObject().member("id", rule.id);
    writeText("shortDescription", sarifEscaped(rule.summary));
    writeText("fullDescription", sarifEscaped(rule.explanation));
    const std::string explanation = sarifEscaped(rule.explanation);
    const std::string help = sarifEscaped(rule.help);
    json_.key("help").beginObject().member("text", fmt::format("{}\n\n{}", explanation, help));
    json_.member("markdown", fmt::format("{}\n\n**Help:** {}", explanation, help)).end();
    json_.key("defaultConfiguration").beginObject(kOneLine);
    json_.member("level", nameOf(rule.severity)).end();
    json_.key("properties").beginObject(kOneLine);
    json_.member("precision", rule.severity == Severity::Error ? "very-high" : "high");
    json_.key("tags").beginArray().value("correctness");
    if (rule.property) json_.value(nameOf(*rule.property));
    json_.end().end().end();
  }

  void writeInvocation(std::size_t leftOut) {
    bool allRead = true;
    json_.key("invocations").beginArray().beginObject();
    json_.key("toolExecutionNotifications").beginArray();
    for (const Entry& entry : listing_.entries()) {
      if (entry.kind != Entry::Kind::Unreadable) continue;
      allRead = false;
      json_.beginObject().member("level", "error");
      writeText("message", sarifEscaped(entry.finding->message));
      writeLocations(entry);
      json_.end();
    }
    if (leftOut > 0) {
      json_.beginObject().member("level", "warning");
      writeText("message", fmt::format("The log is limited to {} results and leaves out {}.",
                                       kMostResults, leftOut));
      json_.end();
    }
    json_.end().member("executionSuccessful", allRead).end().end();
  }

  /// GitHub requires a whole region, so a place without a position is the start of its file.
  void writePhysicalLocation(const Location& location) {
    json_.key("physicalLocation").beginObject().key("artifactLocation").beginObject();
    json_.member("uri", uriOf(listing_.pathOf(location.file))).end().key("region").beginObject();
    json_.member("startLine", std::max(location.begin.line, 1U));
    json_.member("startColumn", std::max(location.begin.column, 1U));
    json_.member("endLine", std::max(location.end.line, 1U));
    json_.member("endColumn", std::max(location.end.column, 1U)).end().end();
  }

  void writeLocations(const Entry& entry) {
    json_.key("locations").beginArray(kOneLine).beginObject();
    writePhysicalLocation(locate(*entry.file, entry.finding->span));
    json_.end().end();
  }

  void writeResult(const Entry& entry) {
    const Finding& finding = *entry.finding;
    const std::vector<RelatedPlace> related = relatedPlacesOf(entry);
    json_.beginObject().member("ruleId", finding.rule->id);
    json_.member("ruleIndex", ruleIndex_.at(finding.rule->id));
    json_.member("level", nameOf(finding.severity()));
    writeText("message", resultMessage(finding, related));
    writeLocations(entry);
    writeRelated(related);
    writeCodeFlow(entry);
    json_.key("partialFingerprints").beginObject(kOneLine);
    json_.member("causalcheck/v1", entry.fingerprint).end();
    json_.key("properties").beginObject(kOneLine).member("design", entry.design->name);
    if (entry.kind == Entry::Kind::Found) json_.member("certainty", nameOf(finding.certainty));
    json_.member("count", finding.count).key("subjects").array(finding.subjects).end().end();
  }

  void writeRelated(std::span<const RelatedPlace> related) {
    if (related.empty()) return;
    json_.key("relatedLocations").beginArray();
    for (std::size_t index = 0; index < related.size(); ++index) {
      json_.beginObject(kOneLine).member("id", index + 1);
      writePhysicalLocation(related[index].location);
      writeText("message", sarifEscaped(related[index].message));
      json_.end();
    }
    json_.end();
  }

  void writeCodeFlow(const Entry& entry) {
    if (entry.finding->witness.empty()) return;
    json_.key("codeFlows").beginArray().beginObject().key("threadFlows").beginArray();
    for (const std::vector<std::size_t>& flow : threadFlowsOf(*entry.finding)) {
      json_.beginObject().key("locations").beginArray();
      for (const std::size_t step : flow) writeStep(entry, step);
      json_.end().end();
    }
    json_.end().end().end();
  }

  /// The text repeats the step's number, as GitHub does not read `executionOrder`.
  void writeStep(const Entry& entry, std::size_t index) {
    const Step& step = entry.finding->witness[index];
    const Location location =
        locate(*entry.file, step.span.known() ? step.span : entry.finding->span);
    json_.beginObject(kOneLine).member("executionOrder", index + 1).key("location").beginObject();
    writePhysicalLocation(location);
    writeText("message", sarifEscaped(fmt::format(
                             "{}. {}{}{}{}", index + 1, step.actor, step.actor.empty() ? "" : ": ",
                             step.message, step.span.known() ? originRemark(location) : "")));
    json_.end().end();
  }

  const Listing& listing_;
  JsonWriter& json_;
  std::map<std::string_view, std::size_t> ruleIndex_;
};

}  // namespace

std::string renderSarif(const Listing& listing) {
  std::string out;
  JsonWriter json(out);
  json.beginObject().member("$schema", kSarifSchema).member("version", "2.1.0");
  json.key("runs").beginArray();
  SarifRun(listing, json).write();
  json.end().end();
  return out;
}

}  // namespace causalcheck::report
