#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/analysis/timeline/explain.h"
#include "causalcheck/diag/design_report.h"

namespace causalcheck::timeline {

inline constexpr std::size_t kMostFindingsPerRule = 10'000;

/// Adds findings to a report, and sums up those of a rule that are too many to list.
class Findings {
 public:
  explicit Findings(DesignReport& report) : report_(&report) {}

  /// Calls `make` for the rest of the finding, unless it will only be counted.
  template <class Make>
  void add(const Rule& rule, Span span, Make make, Certainty certainty = Certainty::Always) {
    Tally& tally = tallies_[rule.id];
    if (++tally.count > kMostFindingsPerRule) {
      if (tally.rule == nullptr) tally = {tally.count, &rule, span};
      tally.certainty = std::min(tally.certainty, certainty);
      return;
    }
    Finding finding = make();
    finding.rule = &rule;
    finding.span = span;
    finding.certainty = certainty;
    report_->add(std::move(finding));
  }
  /// Adds one finding for the unlisted ones of each rule.
  void finish();

  DesignReport& report() { return *report_; }

 private:
  struct Tally {
    std::uint64_t count = 0;
    /// Of the first that is not listed.
    const Rule* rule = nullptr;
    Span span;
    /// Of the most certain that is not listed.
    Certainty certainty = Certainty::Possible;
  };
  DesignReport* report_;
  std::map<std::string_view, Tally> tallies_;
};

/// For `Finding::subjects`.
template <class... Names>
std::vector<std::string> namesOf(Names... names) {
  return {std::string(names)...};
}

/// "`a`, `b`, `c`, `d` and 7 more".
std::string quotedList(std::span<const std::string> names);

Step stepOf(const Timeline& timeline, OpId op, std::string message, Span span);

struct Culprit {
  OpId op;
  std::string detail;
};
/// Ops at fault among their neighbours. They stand for the first witness steps. If there is a
/// `missingOrder`, it labels an arrow from the first to the second.
std::shared_ptr<const Picture> pictureOf(const Precedence& precedence, std::string title,
                                         const std::vector<Culprit>& culprits,
                                         std::string missingOrder = {});

}  // namespace causalcheck::timeline
