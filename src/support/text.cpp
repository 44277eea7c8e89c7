#include "causalcheck/support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <numeric>
#include <vector>

#include "causalcheck/support/utf8.h"

namespace causalcheck {
namespace {

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Insertions, deletions, replacements and swaps of neighbours, ignoring letter case.
std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> beforeLast(b.size() + 1);
  std::vector<std::size_t> last(b.size() + 1);
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    beforeLast.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replace = lower(a[i - 1]) == lower(b[j - 1]) ? 0 : 1;
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], beforeLast[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

bool controlsDisplay(char32_t point) {
  return point < 0x20 || (point >= 0x7F && point <= 0x9F) || (point >= 0x2028 && point <= 0x202E) ||
         (point >= 0x2066 && point <= 0x2069);
}

}  // namespace

bool equalsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

std::string toLower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

std::optional<std::uint64_t> parseUnsigned(std::string_view text) {
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  std::uint64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, hexadecimal ? 16 : 10);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

std::optional<std::int64_t> parseSigned(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::optional<std::uint64_t> size = parseUnsigned(text.substr(negative ? 1 : 0));
  constexpr std::uint64_t kLargest = std::numeric_limits<std::int64_t>::max();
  if (!size || *size > kLargest + (negative ? 1 : 0)) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - *size : *size);
}

std::optional<std::string_view> nearestName(std::string_view name,
                                            std::span<const std::string_view> candidates) {
  // A hint is a courtesy, so very long names and lists get only this many table cells of work.
  std::size_t budget = 4'000'000;
  std::size_t bound = std::max<std::size_t>(1, (name.size() + 1) / 3) + 1;
  std::optional<std::string_view> nearest;
  for (const std::string_view candidate : candidates) {
    const std::size_t gap =
        std::max(name.size(), candidate.size()) - std::min(name.size(), candidate.size());
    if (gap >= bound) continue;
    const std::size_t cost = (name.size() + 1) * (candidate.size() + 1);
    if (cost > budget) break;
    budget -= cost;
    const std::size_t distance = editDistance(name, candidate);
    if (distance < bound && distance < std::max(name.size(), candidate.size())) {
      bound = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listed(std::span<const std::string> items, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += i + 1 == items.size() ? fmt::format(" {} ", conjunction) : ", ";
    text += items[i];
  }
  return text;
}

std::string printable(std::string_view text) {
  const auto isPlain = [](char byte) { return byte >= ' ' && byte <= '~'; };
  if (std::ranges::all_of(text, isPlain)) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const std::string_view before = text;
    const std::optional<char32_t> point = takeCodePoint(text);
    if (!point) {
      result += fmt::format("\\x{:02x}", static_cast<unsigned char>(before[0]));
    } else if (*point == '\n') {
      result += "\\n";
    } else if (controlsDisplay(*point)) {
      result += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(*point));
    } else {
      result += before.substr(0, before.size() - text.size());
    }
  }
  return result;
}

}  // namespace causalcheck
