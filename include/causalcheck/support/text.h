#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace causalcheck {

bool equalsIgnoringCase(std::string_view a, std::string_view b);
std::string toLower(std::string_view text);

/// Reads a whole decimal or `0x` number; nothing if it is malformed or does not fit.
std::optional<std::uint64_t> parseUnsigned(std::string_view text);
std::optional<std::int64_t> parseSigned(std::string_view text);

/// The candidate that `name` is most likely a misspelling of, if any is close.
std::optional<std::string_view> nearestName(std::string_view name,
                                            std::span<const std::string_view> candidates);

/// "1 word", "2 words".
std::string counted(std::uint64_t count, std::string_view noun);
/// "a", "a and b", "a, b and c".
std::string listed(std::span<const std::string> items, std::string_view conjunction = "and");

/// Users' text made safe for one line of a terminal or log: control characters, direction
/// overrides and invalid UTF-8 become visible escapes.
std::string printable(std::string_view text);

}  // namespace causalcheck
