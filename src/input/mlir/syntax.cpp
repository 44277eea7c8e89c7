#include "input/mlir/syntax.h"

#include <charconv>

namespace causalcheck::mlir {

const Node* Node::child(Kind wanted, std::size_t index) const {
  for (const Node& node : *this) {
    if (node.is(wanted) && index-- == 0) return &node;
  }
  return nullptr;
}

const Node* Node::find(std::string_view key) const {
  for (const Node& node : *this) {
    const bool isKey = node.is(Kind::Word) || node.is(Kind::String);
    if (isKey && next() - &node > 2 && node.next()->isMark("=") && sameKey(node.text(), key)) {
      return &node + 2;
    }
  }
  return nullptr;
}

const Node* Node::after(std::string_view keyword) const {
  for (const Node& node : *this) {
    if (node.is(Kind::Word) && node.next() != next() && sameKey(node.text(), keyword)) {
      return node.next();
    }
  }
  return nullptr;
}

std::optional<std::int64_t> Node::integer() const {
  return is(Kind::Number) || is(Kind::Word) ? parseInteger(text()) : std::nullopt;
}

std::optional<std::int64_t> parseInteger(std::string_view text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  const bool negative = text.starts_with('-');
  if (negative) text.remove_prefix(1);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  if (hexadecimal) text.remove_prefix(2);
  std::uint64_t magnitude = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, magnitude, hexadecimal ? 16 : 10);
  if (parsed.ec != std::errc() || parsed.ptr != end) return std::nullopt;
  return static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
}

bool sameKey(std::string_view a, std::string_view b) {
  constexpr char kCaseBit = 0x20;
  for (std::size_t i = 0, j = 0;; ++i, ++j) {
    while (i < a.size() && a[i] == '_') ++i;
    while (j < b.size() && b[j] == '_') ++j;
    if (i == a.size() || j == b.size()) return i == a.size() && j == b.size();
    if ((a[i] | kCaseBit) != (b[j] | kCaseBit)) return false;
  }
}

}  // namespace causalcheck::mlir
