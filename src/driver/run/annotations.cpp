#include "driver/run/annotations.h"

#include <algorithm>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/input/json/document.h"
#include "causalcheck/support/split.h"
#include "driver/run/selection.h"

namespace causalcheck::driver {
namespace {

constexpr std::string_view kMarker = "causalcheck-ignore";
constexpr std::string_view kBlank = " \t\r\n";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlank), text.size()));
  return text.substr(0, text.find_last_not_of(kBlank) + 1);
}

void addFromJson(json::Value element, json::Value entries, std::vector<Annotation>& annotations) {
  for (const auto [rule, reason] : entries.members()) {
    if (const auto fault = faultInSelector(rule.string())) rule.fail(kInputUnknownId, *fault);
    if (!reason.isString() || trimmed(reason.string()).empty()) reason.failExpecting("a reason");
    if (!reason.isString()) continue;
    annotations.push_back(
        {element.span(), rule.span(), std::string(rule.string()), std::string(reason.string())});
  }
}

std::vector<Annotation> readFromJson(const SourceFile& file) {
  // The design's own index is gone by now, and few files have annotations.
  SourceFile copy = file;
  json::Document document(copy);
  std::vector<Annotation> annotations;
  for (std::vector<json::Value> pending{document.root()}; !pending.empty();) {
    const json::Value value = pending.back();
    pending.pop_back();
    if (value.isArray()) {
      for (const json::Value item : value.items()) pending.push_back(item);
    } else if (value.isObject()) {
      for (const auto [key, content] : value.members()) {
        if (key.string() == "x-causalcheck-ignore") {
          addFromJson(value, content, annotations);
        } else {
          pending.push_back(content);
        }
      }
    }
  }
  document.finish();
  return annotations;
}

std::vector<Annotation> readFromComments(const SourceFile& file) {
  const auto spanOf = [&file](std::string_view part) {
    const auto begin = static_cast<std::size_t>(part.data() - file.text().data());
    return file.span(begin, begin + part.size());
  };
  std::vector<Annotation> annotations;
  std::size_t firstWaiting = 0;
  for (const std::string_view line : split(file.text(), "\n")) {
    const std::size_t marker = line.find(kMarker);
    if (marker != std::string_view::npos && trimmed(line.substr(0, marker)).ends_with("//")) {
      const std::string_view comment = trimmed(line.substr(marker));
      const std::string_view body = comment.substr(kMarker.size());
      const std::size_t dashes = std::min(body.find("--"), body.size());
      const std::string_view reason = trimmed(body.substr(std::min(dashes + 2, body.size())));
      const std::vector<std::string_view> rules = split(body.substr(0, dashes), ":, \t");
      if (rules.empty() || reason.empty()) {
        throw InputError(kInputMissingKey, spanOf(comment),
                         "a suppression needs a rule and a reason",
                         "Write `// causalcheck-ignore: RULE -- REASON`.");
      }
      for (const std::string_view rule : rules) {
        if (const auto fault = faultInSelector(rule))
          throw InputError(kInputUnknownId, spanOf(rule), *fault);
        annotations.push_back({{}, spanOf(rule), std::string(rule), std::string(reason)});
      }
    }
    if (trimmed(line).empty() || trimmed(line).starts_with("//")) continue;
    for (; firstWaiting < annotations.size(); ++firstWaiting) {
      annotations[firstWaiting].element = spanOf(line);
    }
  }
  return annotations;
}

}  // namespace

std::vector<Annotation> readAnnotations(const SourceFile& file) {
  if (file.text().find(kMarker) == std::string_view::npos) return {};
  return trimmed(file.text()).starts_with('{') ? readFromJson(file) : readFromComments(file);
}

}  // namespace causalcheck::driver
