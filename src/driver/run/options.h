#pragma once

#include "causalcheck/driver/arguments.h"

namespace causalcheck::driver {

inline constexpr Option kSelectOption{
    .name = "select",
    .takes = Option::Takes::RepeatedText,
    .placeholder = "RULES",
    .help = "Report only these rules: ids or prefixes such as aie, separated by commas",
};
inline constexpr Option kIgnoreOption{
    .name = "ignore",
    .takes = Option::Takes::RepeatedText,
    .placeholder = "RULES",
    .help = "Do not report these rules; their properties and verdicts stay as they are",
};
inline constexpr Option kFailOnOption{
    .name = "fail-on",
    .help = "The lowest severity that makes the exit status 1 (default: error)",
    .choices = "error|warning|note",
};
inline constexpr Option kAllowUndecidedOption{
    .name = "allow-undecided",
    .takes = Option::Takes::Nothing,
    .help = "Exit with 0 instead of 3 when a property is undecided",
};
inline constexpr Option kBaselineOption{
    .name = "baseline",
    .takes = Option::Takes::Path,
    .placeholder = "FILE",
    .help = "Set aside the findings that FILE lists",
};

inline constexpr Option kWriteBaselineOption{
    .name = "write-baseline",
    .takes = Option::Takes::Path,
    .placeholder = "FILE",
    .help = "Record the present findings in FILE, and set them aside",
};
inline constexpr Option kConfigOption{
    .name = "config",
    .takes = Option::Takes::Path,
    .placeholder = "FILE",
    .help = "Use FILE instead of the .causalcheck.json nearest to each design",
};
inline constexpr Option kNoConfigOption{
    .name = "no-config",
    .takes = Option::Takes::Nothing,
    .help = "Read no configuration file",
};
inline constexpr Option kJobsOption{
    .name = "jobs",
    .takes = Option::Takes::Number,
    .placeholder = "N",
    .help = "Check up to N files at a time (default: one for each core)",
};
inline constexpr Option kDiscoverOption{
    .name = "discover",
    .takes = Option::Takes::Nothing,
    .help = "Treat named files as those in a directory: join routings, pass over non-designs",
};

}  // namespace causalcheck::driver
