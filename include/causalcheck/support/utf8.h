#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace causalcheck {

inline bool isContinuationByte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// Takes one code point off the front of `text`, or one byte if that is not valid UTF-8.
std::optional<char32_t> takeCodePoint(std::string_view& text);

}  // namespace causalcheck
