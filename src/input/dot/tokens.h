#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/support/source.h"

namespace causalcheck::dot {

struct Token {
  enum class Kind : std::uint8_t { Name, Keyword, Punctuation };

  bool is(std::string_view word) const { return kind != Kind::Name && text == word; }

  Kind kind;
  /// Keywords are in lower case, and names are without their quotes.
  std::string_view text;
  Span span;
  /// For a name: it stands for a node, and not for a graph, a port or part of an attribute.
  bool isNode = false;
};

/// Where the group whose `{` is at `brace` begins: at its keyword `subgraph`, if it has one.
std::size_t startOfGroup(std::span<const Token> tokens, std::size_t brace);

/// Splits DOT text into tokens, one graph at a time.
class Tokenizer {
 public:
  static constexpr std::size_t kMaxDepth = 256;

  explicit Tokenizer(SourceFile& file) : file_(&file), text_(file.text()) {}

  /// The tokens up to the brace that closes the next graph; none at the end of the file.
  /// Throws `InputError`.
  std::vector<Token> nextGraph();

 private:
  Token next();
  void skipBlanks();
  std::string_view readWord();
  std::string_view readQuoted();
  std::string_view readJoinedStrings();
  std::string_view readHtml();
  [[noreturn]] void fail(std::size_t offset, std::string message) const;

  SourceFile* file_;
  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace causalcheck::dot
