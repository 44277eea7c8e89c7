#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "causalcheck/support/source.h"

// Each of many findings may cite one name. Were it cited whole, a report could grow as the square
// of its input.
namespace causalcheck {

inline constexpr std::size_t kLongestCitedName = 200;

/// `name`, or its two ends if it has more than `longest` bytes, which must not be below the
/// default.
std::string abbreviated(std::string_view name, std::size_t longest = kLongestCitedName);

/// The same in place, for a name in a model. `file` owns the new text.
void abbreviate(std::string_view& name, SourceFile& file, std::size_t longest = kLongestCitedName);

}  // namespace causalcheck
