#include "causalcheck/input/scanner.h"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "causalcheck/diag/finding.h"
#include "causalcheck/diag/rules/input.h"

namespace causalcheck {

void Scanner::skipLine() { at_ += std::strcspn(at_, "\r\n"); }

void Scanner::skipComments() {
  while (at_[0] == '/' && (at_[1] == '/' || at_[1] == '*')) {
    if (at_[1] == '/') {
      skipLine();
    } else if (const char* end = std::strstr(at_ + 2, "*/")) {
      at_ = end + 2;
    } else {
      fail({at_, 2}, "this comment never ends");
    }
    take(kBlanks);
  }
}

std::string_view Scanner::takeNumber() {
  const char* begin = at_;
  take(kLettersAndDigits);
  if (consume('.')) {
    take(kLettersAndDigits);
    const bool inExponent = at_[-1] == 'e' || at_[-1] == 'E';
    if (inExponent && (consume('+') || consume('-'))) take(kDigits);
  }
  return since(begin);
}

std::string_view Scanner::takeString() {
  const char* begin = at_++;
  while (!consume('"')) {
    if (*at_ == '\\') ++at_;
    if (*at_ == '\n' || *at_ == '\0') fail({begin, 1}, "this string does not end on its line");
    ++at_;
  }
  return since(begin);
}

Span Scanner::spanOf(std::string_view text) const {
  const auto offset = static_cast<std::size_t>(text.data() - file_->text().data());
  return file_->span(offset, offset + text.size());
}

void Scanner::fail(std::string_view where, std::string message) const {
  throw InputError(kInputSyntax, spanOf(where), std::move(message));
}

void Scanner::failExpecting(std::string_view expected) const {
  if (atEnd())
    fail(std::string_view(at_, at_), fmt::format("expected {}, but the file ends here", expected));
  Scanner ahead = *this;
  if (ahead.take(kLettersAndDigits).empty()) {
    // One whole UTF-8 character.
    do {
      ahead.advance();
    } while ((static_cast<unsigned char>(ahead.peek()) & 0xC0U) == 0x80U);
  }
  constexpr std::size_t kLongestQuote = 40;
  const std::string_view found = ahead.since(at_).substr(0, kLongestQuote);
  fail(found, fmt::format("expected {}, found `{}`", expected, found));
}

}  // namespace causalcheck
