#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "causalcheck/support/text.h"
#include "driver/cfg/commands.h"
#include "driver/cfg/facts.h"

namespace causalcheck::driver {
namespace {

CfgPart partNamed(std::string_view word) {
  std::string name = toLower(word);
  std::erase(name, ' ');
  std::ranges::replace(name, '-', '_');
  const auto* found = std::ranges::find(kCfgPartNames, name);
  if (found != kCfgPartNames.end()) return static_cast<CfgPart>(found - kCfgPartNames.begin());
  const std::vector<std::string> names(kCfgPartNames.begin(), kCfgPartNames.end());
  throw UsageError(fmt::format("--show takes {}, not `{}`", listed(names, "or"), word));
}

std::set<CfgPart> chosenParts(const Arguments& arguments, ViewFormat format) {
  std::set<CfgPart> parts;
  if (const std::optional<std::string_view> list = arguments.text(kShowOption)) {
    for (std::size_t begin = 0; begin <= list->size();) {
      const std::size_t end = std::min(list->find(',', begin), list->size());
      parts.insert(partNamed(list->substr(begin, end - begin)));
      begin = end + 1;
    }
    return parts;
  }
  if (format == ViewFormat::Dot) return {CfgPart::Idom};
  for (const std::string_view name : kCfgPartNames) parts.insert(partNamed(name));
  // The loop forest names the headers already.
  if (format == ViewFormat::Text) parts.erase(CfgPart::LoopHeaders);
  return parts;
}

void appendHeading(const cfg::Function& function, bool isFirst, report::TextSink& out) {
  out += fmt::format("{}{}: {}, {}\n", isFirst ? "" : "\n", printable(function.name),
                     counted(function.blocks.size(), "block"),
                     counted(function.graph.edgeCount(), "edge"));
}

}  // namespace

void showDominators(const std::vector<cfg::Function>& functions, const Arguments& arguments,
                    ViewFormat format, report::TextSink& out) {
  const std::set<CfgPart> parts = chosenParts(arguments, format);
  report::JsonWriter json(out);
  if (format == ViewFormat::Json) json.beginObject().key("graphs").beginArray();
  for (const cfg::Function& function : functions) {
    if (format == ViewFormat::Json) json.beginObject().member("name", function.name);
    if (format == ViewFormat::Text) appendHeading(function, &function == &functions.front(), out);
    for (const CfgPart part : parts) {
      // Building a tree again takes little time, and keeping them all would take much memory.
      CfgFacts facts(function);
      switch (format) {
        case ViewFormat::Text: writePartAsText(facts, part, out); break;
        case ViewFormat::Json: writePartAsJson(facts, part, json); break;
        case ViewFormat::Dot: writePartAsDot(facts, part, out); break;
      }
    }
    if (format == ViewFormat::Json) json.end();
  }
  if (format == ViewFormat::Json) json.end().end();
}

}  // namespace causalcheck::driver
