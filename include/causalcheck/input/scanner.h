#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "causalcheck/support/source.h"

namespace causalcheck {

/// A set of bytes that is tested with one table look-up. It never holds NUL, so a scan over it
/// stops at the end of a source file.
class CharSet {
 public:
  constexpr explicit CharSet(std::string_view members) {
    for (const char member : members) table_[static_cast<unsigned char>(member)] = true;
  }
  constexpr CharSet with(std::string_view more) const {
    CharSet result = *this;
    for (const char member : more) result.table_[static_cast<unsigned char>(member)] = true;
    return result;
  }
  constexpr bool has(char byte) const { return table_[static_cast<unsigned char>(byte)]; }

 private:
  std::array<bool, 256> table_{};
};

inline constexpr CharSet kBlanks(" \t\r\n\f\v");
inline constexpr CharSet kDigits("0123456789");
inline constexpr CharSet kLetters("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_");
inline constexpr CharSet kLettersAndDigits = kLetters.with("0123456789");

/// What the lexers of the text formats share: a position, blanks and comments, words, numbers,
/// strings, and located syntax errors. Copy it to look ahead.
///
/// It relies on the NUL after a source file's text, so `peek` needs no bounds check; `peek(n)` is
/// safe as long as the bytes before it are not NUL.
class Scanner {
 public:
  explicit Scanner(const SourceFile& file) : file_(&file), at_(file.text().data()) {}

  const char* position() const { return at_; }
  char peek(std::size_t ahead = 0) const { return at_[ahead]; }
  bool atEnd() const { return at_ == file_->text().data() + file_->text().size(); }
  void advance(std::size_t count = 1) { at_ += count; }
  bool consume(char byte) {
    if (*at_ != byte) return false;
    ++at_;
    return true;
  }
  std::string_view since(const char* begin) const {
    return {begin, static_cast<std::size_t>(at_ - begin)};
  }

  /// The longest run of bytes from `set`, which may be empty.
  std::string_view take(const CharSet& set) {
    const char* begin = at_;
    const char* end = begin;
    while (set.has(*end)) ++end;
    at_ = end;
    return since(begin);
  }
  /// Stops at the newline.
  void skipLine();
  /// Skips blanks, `//` comments and `/* */` comments.
  void skipTrivia() {
    take(kBlanks);
    if (*at_ == '/') skipComments();
  }
  /// From a digit: letters and digits, with a fraction and a signed exponent if there are any.
  std::string_view takeNumber();
  /// From a `"`: the string with its quotes. Throws if it does not end on its line.
  std::string_view takeString();

  /// For a view into the file's text.
  Span spanOf(std::string_view text) const;
  /// Throws an `input-syntax` error at a view into the file's text.
  [[noreturn]] void fail(std::string_view where, std::string message) const;
  /// Throws "expected ..., found ..." at the position.
  [[noreturn]] void failExpecting(std::string_view expected) const;

 private:
  void skipComments();

  const SourceFile* file_;
  const char* at_;
};

}  // namespace causalcheck
