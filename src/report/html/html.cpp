#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/diag/picture.h"
#include "causalcheck/report/excerpt.h"
#include "causalcheck/report/json_writer.h"
#include "causalcheck/report/location.h"
#include "causalcheck/support/embedded.h"
#include "causalcheck/support/text.h"
#include "causalcheck/support/version.h"
#include "report/renderers.h"

namespace causalcheck::report {
namespace {

constexpr std::string_view kAssetDirectory = "src/report/html/";
constexpr std::size_t kContextLines = 2;
/// Context ends at a longer line, so that a file of one line costs no more than any other.
constexpr std::size_t kLongestContextLine = 400;

/// Where the line that holds `offset` begins, if that is near.
std::optional<std::size_t> startOfLine(std::string_view text, std::size_t offset) {
  const std::size_t from = offset - std::min(offset, kLongestContextLine);
  const std::size_t newline = text.substr(from, offset - from).rfind('\n');
  if (newline != std::string_view::npos) return from + newline + 1;
  return from == 0 ? std::optional(from) : std::nullopt;
}

std::optional<std::size_t> startOfNextLine(std::string_view text, std::size_t offset) {
  const std::size_t newline = text.substr(offset, kLongestContextLine).find('\n');
  if (newline == std::string_view::npos || offset + newline + 1 == text.size()) return std::nullopt;
  return offset + newline + 1;
}

std::string lineAt(const SourceFile& source, std::size_t start) {
  return excerptOf(source, source.span(start, start)).after;
}

std::vector<std::string> linesAbove(const SourceFile& source, std::size_t offset) {
  std::vector<std::string> lines;
  std::optional<std::size_t> start = startOfLine(source.text(), offset);
  while (lines.size() < kContextLines && start > 0U &&
         (start = startOfLine(source.text(), *start - 1))) {
    lines.insert(lines.begin(), lineAt(source, *start));
  }
  return lines;
}

std::vector<std::string> linesBelow(const SourceFile& source, std::size_t offset) {
  std::vector<std::string> lines;
  std::optional<std::size_t> start = offset;
  while (lines.size() < kContextLines && (start = startOfNextLine(source.text(), *start))) {
    lines.push_back(lineAt(source, *start));
  }
  return lines;
}

/// The data that the page's script shows. Members that are empty are left out.
class PageData {
 public:
  explicit PageData(std::string& out) : json_(out) {}

  void write(const Listing& listing) {
    json_.beginObject().member("version", version()).key("designs").beginArray();
    for (const FileReport& file : listing.files()) {
      for (const DesignReport& design : file.designs) {
        writeDesign(file, design, listing.entriesOf(design));
      }
    }
    json_.end().key("rules").beginObject();
    for (const auto& [id, rule] : rules_) {
      json_.key(id).beginObject(kCompact).member("summary", rule->summary);
      json_.member("explanation", rule->explanation).member("help", rule->help).end();
    }
    json_.end().end();
  }

 private:
  static constexpr JsonWriter::Flow kCompact = JsonWriter::Flow::Inline;

  void text(std::string_view key, std::string_view value) {
    if (!value.empty()) json_.member(key, printable(value));
  }

  template <class Range, class WriteMembers>
  void objects(std::string_view key, const Range& items, WriteMembers writeMembers) {
    if (items.empty()) return;
    json_.key(key).beginArray();
    for (const auto& item : items) {
      json_.beginObject(kCompact);
      writeMembers(item);
      json_.end();
    }
    json_.end();
  }

  void texts(std::string_view key, std::span<const std::string> values) {
    if (values.empty()) return;
    json_.key(key).beginArray(kCompact);
    for (const std::string& value : values) json_.value(printable(value));
    json_.end();
  }

  void writeDesign(const FileReport& file, const DesignReport& design,
                   std::span<const Entry> entries) {
    json_.beginObject().member("file", printable(file.path)).member("name", printable(design.name));
    json_.member("kind", design.kind).member("verdict", nameOf(design.verdict()));
    json_.key("properties").beginObject(kCompact);
    for (const auto& [property, outcome] : design.properties) {
      json_.member(nameOf(property), nameOf(outcome));
    }
    json_.end();
    texts("assumptions", design.assumptions);
    objects("entries", entries, [&](const Entry& entry) { writeEntry(entry); });
    json_.end();
  }

  static std::string_view levelOf(const Entry& entry) {
    switch (entry.kind) {
      case Entry::Kind::Unreadable: return "unreadable";
      case Entry::Kind::Undecided: return "undecided";
      case Entry::Kind::Suppressed: return "suppressed";
      case Entry::Kind::Found: break;
    }
    return nameOf(entry.finding->severity());
  }

  void writeEntry(const Entry& entry) {
    const Finding& finding = *entry.finding;
    rules_.emplace(finding.rule->id, finding.rule);
    json_.member("id", entry.fingerprint).member("rule", finding.rule->id);
    json_.member("level", levelOf(entry)).member("certainty", nameOf(finding.certainty));
    json_.member("message", printable(finding.message)).member("count", finding.count);
    text("label", finding.label);
    text("help", finding.help);
    text("pointer", finding.pointer);
    texts("assumptions", finding.assumptions);
    if (entry.suppression != nullptr) {
      text("suppressedBy", nameOf(entry.suppression->by));
      text("reason", entry.suppression->reason);
    }
    writePlace(*entry.file, finding.span, Context::Lines);
    objects("notes", finding.notes, [&](const Note& note) {
      text("message", note.message);
      if (note.span.known()) writePlace(*entry.file, note.span, Context::None);
    });
    objects("witness", finding.witness, [&](const Step& step) {
      text("actor", step.actor);
      text("message", step.message);
      if (step.span.known()) writePlace(*entry.file, step.span, Context::None);
    });
    if (finding.picture) writePicture(*finding.picture);
  }

  enum class Context : std::uint8_t { None, Lines };

  void writePlace(const FileReport& file, Span span, Context context) {
    const Location location = locate(file, span);
    json_.key("place").beginObject();
    if (location.file != file.path) text("file", location.file);
    std::vector<std::string> origins;
    origins.reserve(location.origins.size());
    for (const Origin& origin : location.origins) {
      origins.push_back(placeName(origin.file, origin.position));
    }
    texts("origins", origins);
    if (const SourceFile* source = location.source) {
      const Excerpt excerpt = excerptOf(*source, span);
      json_.member("line", location.begin.line).member("column", location.begin.column);
      json_.key("excerpt").beginArray();
      json_.value(excerpt.before).value(excerpt.marked).value(excerpt.after).end();
      if (context == Context::Lines) {
        texts("above", linesAbove(*source, source->offsetOf(span.begin)));
        texts("below", linesBelow(*source, source->offsetOf(span.begin)));
      }
    }
    json_.end();
  }

  template <class NodeOrEdge>
  void writeMarks(const NodeOrEdge& part) {
    text("label", part.label);
    json_.member("emphasis", static_cast<int>(part.emphasis));
    if (part.step) json_.member("step", *part.step);
  }

  void writePicture(const Picture& picture) {
    json_.key("picture").beginObject();
    json_.member("layout", picture.layout == Picture::Layout::Graph   ? "graph"
                           : picture.layout == Picture::Layout::Lanes ? "lanes"
                                                                      : "tiles");
    text("title", picture.title);
    texts("lanes", picture.lanes);
    texts("tileRows", picture.tileRows);
    if (picture.tileColumns != 0) json_.member("tileColumns", picture.tileColumns);
    objects("nodes", picture.nodes, [&](const Picture::Node& node) {
      writeMarks(node);
      text("detail", node.detail);
      json_.member("column", node.column).member("row", node.row);
    });
    objects("edges", picture.edges, [&](const Picture::Edge& edge) {
      writeMarks(edge);
      json_.member("from", edge.from).member("to", edge.to);
    });
    objects("warps", picture.warps, [&](const Picture::Warp& warp) {
      json_.member("active", warp.activeLanes).member("missing", warp.missingLanes);
    });
    json_.end();
  }

  JsonWriter json_;
  std::map<std::string_view, const Rule*> rules_;
};

/// JSON has `<` only within strings, where `</script` or `<!--` would end or change the element.
void appendPageData(const Listing& listing, std::string& out) {
  std::string data;
  PageData(data).write(listing);
  std::size_t from = 0;
  for (std::size_t at = 0; (at = data.find('<', from)) != std::string::npos; from = at + 1) {
    out.append(data, from, at - from) += "\\u003c";
  }
  out.append(data, from);
}

std::string_view assetText(std::string_view name) {
  return findEmbeddedFile(fmt::format("{}{}", kAssetDirectory, name))->text;
}

}  // namespace

std::string renderHtml(const Listing& listing) {
  // In the template, `{{summary}}` and `{{data}}` stand for the run and `{{NAME}}` for a file.
  std::string out;
  std::string_view rest = assetText("page.html");
  for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const std::size_t close = rest.find("}}", open);
    const std::string_view name = rest.substr(open + 2, close - open - 2);
    out += rest.substr(0, open);
    if (name == "data") {
      appendPageData(listing, out);
    } else if (name == "summary") {
      out += listing.summary();
    } else {
      out += assetText(name);
    }
    rest.remove_prefix(close + 2);
  }
  return out += rest;
}

}  // namespace causalcheck::report
