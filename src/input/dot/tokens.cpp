#include "input/dot/tokens.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "causalcheck/diag/finding.h"
#include "causalcheck/diag/rules/input.h"
#include "causalcheck/support/text.h"

namespace causalcheck::dot {
namespace {

constexpr std::array<std::string_view, 6> kKeywords{"digraph", "edge",   "graph",
                                                    "node",    "strict", "subgraph"};

bool isNumeralByte(char byte) { return (byte >= '0' && byte <= '9') || byte == '.'; }

bool isLetterByte(char byte) {
  return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '_' ||
         static_cast<unsigned char>(byte) >= 0x80;
}

/// DOT itself knows only `\"` and the continued line. Other escapes belong to the attribute.
std::string unescape(std::string_view raw) {
  std::string text;
  for (std::size_t at = 0; at < raw.size(); ++at) {
    if (raw[at] != '\\') {
      text += raw[at];
    } else if (raw[++at] == '"') {
      text += '"';
    } else if (raw.substr(at).starts_with("\r\n")) {
      ++at;
    } else if (raw[at] != '\n') {
      text += raw.substr(at - 1, 2);
    }
  }
  return text;
}

void markNodes(std::vector<Token>& tokens) {
  bool inAttributes = false;
  for (std::size_t at = 1; at + 1 < tokens.size(); ++at) {
    const Token& before = tokens[at - 1];
    Token& token = tokens[at];
    if (token.is("[") || token.is("]")) inAttributes = token.is("[");
    token.isNode = token.kind == Token::Kind::Name && !inAttributes &&
                   before.kind != Token::Kind::Keyword && !before.is("=") && !before.is(":") &&
                   !tokens[at + 1].is("=");
  }
}

/// The index after the node at `at` and its port.
std::size_t afterNode(std::span<const Token> tokens, std::size_t at) {
  ++at;
  while (at + 2 < tokens.size() && tokens[at].is(":")) at += 2;
  return at;
}

/// Boost knows no node lists, so `a -> b, c` becomes `a -> {b c}` and `a, b` becomes `a b`.
std::vector<Token> withoutNodeLists(std::span<const Token> tokens) {
  std::vector<Token> result;
  result.reserve(tokens.size());
  for (std::size_t at = 0; at < tokens.size();) {
    if (!tokens[at].isNode) {
      result.push_back(tokens[at++]);
      continue;
    }
    const std::size_t first = at;
    at = afterNode(tokens, at);
    bool isList = false;
    for (; at + 1 < tokens.size() && tokens[at].is(",") && tokens[at + 1].isNode; isList = true) {
      at = afterNode(tokens, at + 1);
    }
    const bool needsBraces = isList && (tokens[first - 1].is("->") || tokens[at].is("->"));
    if (needsBraces) result.push_back({Token::Kind::Punctuation, "{", tokens[first].span});
    std::ranges::copy_if(tokens.subspan(first, at - first), std::back_inserter(result),
                         [](const Token& token) { return !token.is(","); });
    if (needsBraces) result.push_back({Token::Kind::Punctuation, "}", tokens[at - 1].span});
  }
  return result;
}

}  // namespace

std::size_t startOfGroup(std::span<const Token> tokens, std::size_t brace) {
  const std::size_t back = brace > 1 && tokens[brace - 1].kind == Token::Kind::Name ? 2 : 1;
  return brace >= back && tokens[brace - back].is("subgraph") ? brace - back : brace;
}

std::vector<Token> Tokenizer::nextGraph() {
  std::vector<Token> tokens;
  std::size_t depth = 0;
  for (skipBlanks(); at_ < text_.size(); skipBlanks()) {
    const Token& token = tokens.emplace_back(next());
    if (token.is("{") && ++depth > kMaxDepth) {
      throw InputError(kInputLimit, token.span,
                       fmt::format("subgraphs are nested more than {} deep", kMaxDepth));
    }
    if (token.is("}") && depth-- <= 1) break;
  }
  markNodes(tokens);
  return withoutNodeLists(tokens);
}

Token Tokenizer::next() {
  const std::size_t begin = at_;
  const std::string_view rest = text_.substr(at_);
  const char first = rest.front();
  Token token{.kind = Token::Kind::Name};
  if (first == '"') {
    token.text = readJoinedStrings();
  } else if (first == '<') {
    token.text = readHtml();
  } else if (rest.starts_with("->") || rest.starts_with("--")) {
    token = {.kind = Token::Kind::Punctuation, .text = rest.substr(0, 2)};
    at_ += 2;
  } else if (std::string_view("{}[];,=:").find(first) != std::string_view::npos) {
    token = {.kind = Token::Kind::Punctuation, .text = rest.substr(0, 1)};
    ++at_;
  } else {
    token.text = readWord();
    for (const std::string_view keyword : kKeywords) {
      if (equalsIgnoringCase(token.text, keyword)) token = {Token::Kind::Keyword, keyword, {}};
    }
  }
  token.span = file_->span(begin, at_);
  return token;
}

void Tokenizer::skipBlanks() {
  while ((at_ = std::min(text_.find_first_not_of(" \t\r\n\f\v", at_), text_.size())) <
         text_.size()) {
    const std::string_view rest = text_.substr(at_);
    if (rest.starts_with("//") || rest.starts_with('#')) {
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    } else if (rest.starts_with("/*")) {
      const std::size_t end = text_.find("*/", at_ + 2);
      if (end == std::string_view::npos) fail(at_, "this comment is never closed");
      at_ = end + 2;
    } else {
      return;
    }
  }
}

std::string_view Tokenizer::readWord() {
  const std::size_t begin = at_;
  if (text_[at_] == '-') ++at_;
  const std::size_t afterSign = at_;
  while (at_ < text_.size() && (isLetterByte(text_[at_]) || isNumeralByte(text_[at_]))) ++at_;
  if (at_ == afterSign) fail(begin, fmt::format("unexpected `{}`", text_[begin]));
  return text_.substr(begin, at_ - begin);
}

std::string_view Tokenizer::readQuoted() {
  const std::size_t quote = at_++;
  bool hasEscapes = false;
  for (; at_ < text_.size(); ++at_) {
    if (text_[at_] == '\\') {
      hasEscapes = true;
      ++at_;
    } else if (text_[at_] == '"') {
      // GCC leaves the quotes in a name like `operator""_km` unescaped.
      const bool isInName =
          text_.substr(0, at_).ends_with("operator") && text_.substr(at_).starts_with("\"\"");
      if (!isInName) break;
      ++at_;
    }
  }
  if (at_ >= text_.size()) fail(quote, "this string is never closed");
  const std::string_view raw = text_.substr(quote + 1, at_++ - quote - 1);
  return hasEscapes ? file_->keep(unescape(raw)) : raw;
}

std::string_view Tokenizer::readJoinedStrings() {
  const std::string_view first = readQuoted();
  std::string more;
  std::size_t end = at_;
  for (skipBlanks(); text_.substr(at_).starts_with('+'); skipBlanks()) {
    const std::size_t plus = at_++;
    skipBlanks();
    if (!text_.substr(at_).starts_with('"')) fail(plus, "expected a quoted string after `+`");
    more += readQuoted();
    end = at_;
  }
  at_ = end;
  return more.empty() ? first : file_->keep(std::string(first) + more);
}

std::string_view Tokenizer::readHtml() {
  const std::size_t begin = at_++;
  for (std::size_t depth = 1; depth > 0; ++at_) {
    if (at_ == text_.size()) fail(begin, "this HTML string is never closed");
    if (text_[at_] == '<') ++depth;
    if (text_[at_] == '>') --depth;
  }
  return text_.substr(begin + 1, at_ - begin - 2);
}

void Tokenizer::fail(std::size_t offset, std::string message) const {
  throw InputError(kInputSyntax, file_->span(offset, offset + 1), std::move(message));
}

}  // namespace causalcheck::dot
