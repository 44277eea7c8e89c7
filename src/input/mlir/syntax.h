#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "causalcheck/support/source.h"

// MLIR text as a tree, read with no knowledge of any dialect.
//
// Each op can have a grammar of its own, so only what all of them share is parsed: results, the
// name, nested brackets, regions, blocks and attribute dictionaries. The rest of an op is kept as
// tokens, without commas, and ends where the next op or block visibly starts. An op that nobody
// asks about therefore costs nothing, and the custom and the generic form give the same kind of
// tree.
namespace causalcheck::mlir {

enum class Kind : std::uint8_t {
  /// Results, then `Name`, then anything. Its text ends before its first region and its location.
  Op,
  /// `%r`, with a `Number` child for `%r:2`.
  Result,
  /// Without the quotes of the generic form.
  Name,
  /// Holds blocks.
  Region,
  /// Its text is its label, if it has one. Holds `Parens` for its arguments, if any, and then ops.
  Block,
  /// `%x` or `%x#1`.
  Value,
  /// `^bb1` as a successor.
  Label,
  /// Without the `@` and any quotes.
  Symbol,
  Word,
  Number,
  /// Without its quotes; escapes are not decoded.
  String,
  /// A type or attribute that is left as text: `memref<...>`, `dense<...>`, `!aie.objectfifo<...>`.
  Opaque,
  /// `:`, `=`, `->`, `?` and so on.
  Mark,
  Parens,
  Brackets,
  /// Its text starts with the prefix, for `array<...>` and `#aie.packet_info<...>`.
  Angles,
  Dictionary,
  /// `{%a, %b}`.
  Set,
  /// The inside of `loc(...)`.
  Location,
};

/// Nodes lie in one array in the order of the text, so a node's descendants follow it directly.
class Node {
 public:
  static constexpr std::size_t kMaxSize = (std::size_t{1} << 27U) - 1;

  /// Steps from sibling to sibling.
  struct Iterator {
    const Node* at;
    const Node& operator*() const { return *at; }
    void operator++() { at = at->next(); }
    bool operator==(const Iterator&) const = default;
  };

  Node(Kind kind, std::string_view text)
      : begin_(text.data()),
        length_(static_cast<std::uint32_t>(text.size())),
        kind_(static_cast<std::uint32_t>(kind)) {}

  Kind kind() const { return static_cast<Kind>(kind_); }
  bool is(Kind wanted) const { return kind() == wanted; }
  bool isMark(std::string_view mark) const { return is(Kind::Mark) && text() == mark; }
  bool isWord(std::string_view word) const { return is(Kind::Word) && text() == word; }
  /// A view into the file.
  std::string_view text() const { return {begin_, length_}; }

  Iterator begin() const { return {this + 1}; }
  Iterator end() const { return {next()}; }
  /// The node after the descendants.
  const Node* next() const { return this + size_; }

  /// Child number `index` among those of one kind, or null.
  const Node* child(Kind wanted, std::size_t index = 0) const;
  /// The child after `key =`, or null. Letter case and underscores in the key are ignored, since
  /// releases differ in them.
  const Node* find(std::string_view key) const;
  /// The child after a keyword, or null.
  const Node* after(std::string_view keyword) const;
  /// For a whole `Number` that fits 64 bits (taken modulo 2^64), and for `true` and `false`.
  std::optional<std::int64_t> integer() const;

 private:
  friend class Parser;

  const char* begin_;
  std::uint32_t length_;
  std::uint32_t size_ : 27 = 1;
  std::uint32_t kind_ : 5;
};

/// Equal apart from letter case and underscores.
bool sameKey(std::string_view a, std::string_view b);
/// As `Node::integer`.
std::optional<std::int64_t> parseInteger(std::string_view text);

class Tree {
 public:
  static constexpr int kMaxDepth = 200;

  /// Parses the file, and tells it the origins that `loc(...)` gives. Throws `InputError`.
  explicit Tree(SourceFile& file);

  /// Its children are blocks, one for each `// -----` part of the file.
  const Node& root() const { return nodes_.front(); }

 private:
  std::vector<Node> nodes_;
};

}  // namespace causalcheck::mlir
