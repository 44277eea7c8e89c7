#pragma once

#include <functional>
#include <optional>
#include <set>

#include "causalcheck/diag/design_report.h"
#include "driver/run/configuration.h"

// Findings move to `DesignReport::suppressed`; properties and verdicts stay as they are.
namespace causalcheck::driver {

/// Moves the findings for which `reasonFor` gives a reason, which may be empty.
void setAside(DesignReport& design, Suppressed::By by,
              const std::function<std::optional<std::string>(const Finding&)>& reasonFor);

/// Applies the annotations in the design's own text and reports the unused ones. A malformed
/// annotation makes the file unreadable.
void applyAnnotations(FileReport& report);

/// Adds the suppressions that applied to `used`.
void applyNamedSuppressions(FileReport& report, const FileSettings& settings,
                            std::set<const NamedSuppression*>& used);

void applySelection(FileReport& report, const Arguments& arguments);

}  // namespace causalcheck::driver
