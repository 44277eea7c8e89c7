#pragma once

#include <array>

#include "causalcheck/diag/rule.h"

namespace causalcheck {

inline constexpr Rule kInputUnusedSuppression{
    .id = "input-unused-suppression",
    .severity = Severity::Warning,
    .summary = "A suppression matches no finding.",
    .explanation =
        "The fault was fixed, or the finding has moved. A suppression that is left behind would "
        "hide the next fault of its kind in that place.",
    .help = "Remove the suppression.",
};

inline constexpr Rule kInputStaleBaseline{
    .id = "input-stale-baseline",
    .severity = Severity::Note,
    .summary = "A baseline lists a finding that no longer occurs.",
    .explanation = "While the entry stays, the same fault could come back without failing a run.",
    .help = "Run `causalcheck check` with `--write-baseline` to drop it.",
};

inline constexpr std::array kAdoptionRules{&kInputUnusedSuppression, &kInputStaleBaseline};

}  // namespace causalcheck
