#include "analysis/kernel/finding_list.h"

#include <fmt/format.h>

#include <algorithm>

namespace causalcheck::kernel {

Finding* FindingList::open(const Rule& rule, OpId cause, Span span, Certainty certainty) {
  Listed& listed = listed_[&rule];
  const auto known = listed.byCause.find(cause);
  const auto earlier = known == listed.byCause.end() ? listed.rest : known->second;
  if (earlier) {
    ++findings_[*earlier].count;
    return nullptr;
  }
  findings_.push_back({.rule = &rule, .certainty = certainty, .span = span});
  if (listed.byCause.size() < kMaxPerRule) {
    listed.byCause.emplace(cause, findings_.size() - 1);
    return &findings_.back();
  }
  listed.rest = findings_.size() - 1;
  findings_.back().message =
      fmt::format("more ops break this rule; only the first {} are listed singly", kMaxPerRule);
  return nullptr;
}

Finding* FindingList::openPair(const Rule& rule, OpId op, OpId other) {
  Finding* finding = open(rule, other, kernel_->details[op].span);
  if (finding == nullptr) return nullptr;
  finding->subjects = namesOf(*kernel_, {op, other});
  if (op != other) {
    finding->notes.push_back({kernel_->details[other].span, mention(*kernel_, other) + " is here"});
  }
  return finding;
}

std::vector<std::string> namesOf(const Kernel& kernel, std::initializer_list<OpId> ops) {
  std::vector<std::string> names;
  for (const OpId op : ops) {
    const std::string_view name = kernel.details[op].name;
    if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  }
  return names;
}

}  // namespace causalcheck::kernel
