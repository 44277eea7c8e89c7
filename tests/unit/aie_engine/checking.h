#pragma once

#include <string>
#include <vector>

#include "causalcheck/analysis/aie/check.h"
#include "causalcheck/diag/design_report.h"
#include "oracles/aie_engine/samples.h"

namespace causalcheck::aie {

using Ids = std::vector<std::string_view>;

inline DesignReport reportOf(const oracle::Sample& sample, const ExecutionOptions& options = {}) {
  return checkDesigns({&sample.design(), 1}, options).front();
}

inline Ids rulesOf(const DesignReport& report, Severity least = Severity::Warning) {
  Ids ids;
  for (const Finding& finding : report.findings) {
    if (finding.severity() >= least) ids.push_back(finding.rule->id);
  }
  return ids;
}

/// The checked fix of the first finding, or nothing.
inline std::string fixOf(const DesignReport& report) {
  constexpr std::string_view kPrefix = "checked fix: ";
  for (const Note& note : report.findings.at(0).notes) {
    if (note.message.starts_with(kPrefix)) return note.message.substr(kPrefix.size());
  }
  return {};
}

}  // namespace causalcheck::aie
