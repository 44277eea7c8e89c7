#pragma once

#include <string>

#include "causalcheck/driver/design_kind.h"

namespace causalcheck::driver {

inline constexpr Option kRoutingOption{
    .name = "routing",
    .takes = Option::Takes::Path,
    .placeholder = "FILE",
    .help = "AIE: take the switchboxes from FILE, joined to the design by tile",
};

/// Throws `InputError` if the input is of no known kind.
const DesignKind& kindOf(const Input& input);

/// An input that cannot be read gives one unreadable design, not an exception.
FileReport checkOneFile(const std::string& path, const Arguments& arguments);
/// The same for text in memory; `path` names it and gives its syntax.
FileReport checkInMemory(const std::string& path, std::string text, const Arguments& arguments);

}  // namespace causalcheck::driver
