#include "unit/cases/case_file.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <sstream>

#include "causalcheck/input/json/document.h"
#include "support/files.h"
#include "support/process.h"

namespace causalcheck::test {
namespace {

std::vector<std::string> wordsAfter(std::string_view line, std::string_view marker) {
  const std::size_t at = line.find(marker);
  if (at == std::string_view::npos) return {};
  std::istringstream rest{std::string(line.substr(at + marker.size()))};
  return {std::istream_iterator<std::string>(rest), {}};
}

std::vector<std::string> stringsIn(json::Value list) {
  std::vector<std::string> strings;
  for (const json::Value item : list.items()) strings.emplace_back(item.string());
  return strings;
}

std::string entry(LineColumn position, std::string_view rule) {
  return fmt::format("{}:{} {}", position.line, position.column, rule);
}

bool isBefore(LineColumn a, LineColumn b) {
  return std::pair(a.line, a.column) < std::pair(b.line, b.column);
}

LineColumn positionOf(const nlohmann::json& finding) {
  return {finding["location"].value("line", 0U), finding["location"].value("column", 0U)};
}

}  // namespace

CaseFile::CaseFile(std::filesystem::path path) : path_(std::move(path)) {
  Sources sources;
  SourceFile& file = sources.add(path_, readFile(path_));
  if (path_.extension() != ".json") {
    readComments(file.text());
  } else if (nlohmann::json::accept(file.text())) {
    readJson(file);
  }
}

void CaseFile::readJson(SourceFile& file) {
  const auto has = [&file](std::string_view key) {
    return file.text().find(key) != std::string_view::npos;
  };
  if (!has("x-expect") && !has("x-verdict") && !has("x-args")) return;
  json::Document document(file);
  if (const auto given = document.root().find("x-args")) arguments_ = stringsIn(*given);
  if (const auto given = document.root().find("x-verdict")) verdict_ = given->string();
  for (std::vector<json::Value> pending{document.root()}; !pending.empty();) {
    const json::Value value = pending.back();
    pending.pop_back();
    if (const auto rules = value.find("x-expect")) {
      expectations_.push_back({file.lineColumn(file.offsetOf(value.span().begin)),
                               file.lineColumn(file.offsetOf(value.span().end)),
                               stringsIn(*rules)});
    }
    if (value.isArray()) {
      for (const json::Value item : value.items()) pending.push_back(item);
    } else if (value.isObject()) {
      for (const json::Member member : value.members()) pending.push_back(member.value);
    }
  }
}

void CaseFile::readComments(std::string_view text) {
  std::istringstream lines{std::string(text)};
  std::uint32_t number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    std::ranges::copy(wordsAfter(line, "// args:"), std::back_inserter(arguments_));
    for (const std::string& word : wordsAfter(line, "// verdict:")) verdict_ = word;
    std::ranges::replace(line, ',', ' ');
    if (std::vector<std::string> rules = wordsAfter(line, "// expect:"); !rules.empty()) {
      expectations_.push_back({{number, 1}, {number + 1, 1}, std::move(rules)});
    }
  }
}

nlohmann::json CaseFile::check() const {
  std::vector<std::string> command{"check", path_, "--format", "json"};
  for (const std::string& argument : arguments_) {
    const std::filesystem::path beside = path_.parent_path() / argument;
    command.push_back(std::filesystem::is_regular_file(beside) ? beside.string() : argument);
  }
  const ProcessResult result = runCausalcheck(command);
  if (!result.err.empty() || result.out.empty()) {
    throw std::runtime_error(fmt::format("exit status {}: {}", result.status, result.err));
  }
  return nlohmann::json::parse(result.out);
}

std::vector<std::string> CaseFile::expected() const {
  std::vector<std::string> entries;
  for (const Expectation& expectation : expectations_) {
    for (const std::string& rule : expectation.rules) {
      entries.push_back(entry(expectation.begin, rule));
    }
  }
  std::ranges::sort(entries);
  return entries;
}

const CaseFile::Expectation* CaseFile::expectationFor(const nlohmann::json& finding) const {
  const LineColumn position = positionOf(finding);
  // A finding without a position in this file can be expected anywhere in it.
  const bool isPlaced = position.line != 0 && finding["location"]["file"] == path_.string();
  const Expectation* innermost = nullptr;
  for (const Expectation& expectation : expectations_) {
    const bool encloses =
        !isBefore(position, expectation.begin) && isBefore(position, expectation.end);
    const bool names =
        std::ranges::count(expectation.rules, finding["rule"].get<std::string>()) > 0;
    if (isPlaced ? encloses : names) innermost = &expectation;
  }
  return innermost;
}

std::vector<std::string> CaseFile::reported(const nlohmann::json& report) const {
  std::vector<std::string> entries;
  for (const nlohmann::json& design : report["designs"]) {
    for (const nlohmann::json& finding : design["findings"]) {
      const Expectation* expectation = expectationFor(finding);
      entries.push_back(entry(expectation != nullptr ? expectation->begin : positionOf(finding),
                              finding["rule"].get<std::string>()));
    }
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace causalcheck::test
