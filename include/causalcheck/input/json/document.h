#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "causalcheck/diag/finding.h"
#include "causalcheck/support/source.h"

namespace causalcheck::json {

class Document;
class Object;
struct Member;
template <class Element>
class Children;

/// A word of a format and what it stands for. One table serves reading and writing.
template <class T>
struct Word {
  std::string_view text;
  T value;
};

/// A cheap handle on one value of a `Document`.
///
/// A getter that meets the wrong type records an error and returns a harmless default, so a loader
/// reads straight on and one run reports several errors. A required key that is absent gives a
/// missing value, whose getters stay silent. `Document::finish` throws what was recorded.
class Value {
 public:
  bool isMissing() const { return token_ == kMissing; }
  bool isNull() const { return firstByte() == 'n'; }
  bool isBool() const { return firstByte() == 't' || firstByte() == 'f'; }
  bool isNumber() const { return firstByte() == '-' || (firstByte() >= '0' && firstByte() <= '9'); }
  bool isString() const { return firstByte() == '"'; }
  bool isArray() const { return firstByte() == '['; }
  bool isObject() const { return firstByte() == '{'; }
  Span span() const;
  /// The value as it is written in the file.
  std::string_view raw() const;

  /// Valid for as long as the source file, so a model may hold it.
  std::string_view string() const;
  bool boolean() const;
  double real() const;
  /// Takes `4`, `4.0`, `"4"` and `"0x4"`. Gives `lowest` after an error.
  template <std::integral T>
  T integer(T lowest = std::numeric_limits<T>::min(),
            T highest = std::numeric_limits<T>::max()) const {
    if constexpr (std::is_signed_v<T>) {
      return static_cast<T>(signedInteger(lowest, highest));
    } else {
      return static_cast<T>(unsignedInteger(lowest, highest));
    }
  }
  /// The meaning of a word from a table of `Word`s, in any letter case; nothing after an error.
  template <class Table>
  auto word(const Table& table) const -> std::optional<decltype(std::begin(table)->value)> {
    for (const auto& entry : table) {
      if (isWord(entry.text)) return entry.value;
    }
    std::vector<std::string_view> words;
    words.reserve(std::size(table));
    for (const auto& entry : table) words.push_back(entry.text);
    failWord(words);
    return std::nullopt;
  }

  Children<Value> items() const;
  /// The members of an object whose keys are the user's names, such as `{"ready": 1}`.
  Children<Member> members() const;
  /// An object with fixed keys. Any other key is an error, except `$schema` and `x-...`.
  Object object(std::span<const std::string_view> keys) const;
  Object object(std::initializer_list<std::string_view> keys) const;
  /// Looks up a key without checking the others, for one that decides which others are allowed.
  std::optional<Value> find(std::string_view key) const;
  Value require(std::string_view key) const;

  /// Records an `input-*` error at this value.
  void fail(const Rule& rule, std::string message, std::string help = {},
            std::vector<Note> notes = {}) const;
  /// Records that this value should have been `expected` ("an array of block ids").
  void failExpecting(std::string_view expected) const;
  /// True once the document has so many errors that further ones are dropped.
  bool errorsAreFull() const;

 private:
  friend class Document;
  template <class Element>
  friend class Children;
  static constexpr std::uint32_t kMissing = std::numeric_limits<std::uint32_t>::max();

  Value(Document* document, std::uint32_t token) : document_(document), token_(token) {}
  char firstByte() const;
  Value next() const;
  bool isWord(std::string_view text) const;
  void failWord(std::span<const std::string_view> words) const;
  std::int64_t signedInteger(std::int64_t lowest, std::int64_t highest) const;
  std::uint64_t unsignedInteger(std::uint64_t lowest, std::uint64_t highest) const;

  Document* document_;
  std::uint32_t token_;
};

struct Member {
  Value key;
  Value value;
};

/// The items of an array or the members of an object, in the order written.
template <class Element>
class Children {
 public:
  class Iterator {
   public:
    explicit Iterator(Value at) : at_(at) {}
    Element operator*() const {
      if constexpr (std::same_as<Element, Member>) {
        return {at_, valueOfKey()};
      } else {
        return at_;
      }
    }
    void operator++() { at_ = std::same_as<Element, Member> ? valueOfKey().next() : at_.next(); }
    bool operator==(const Iterator& other) const { return at_.token_ == other.at_.token_; }

   private:
    Value valueOfKey() const { return {at_.document_, at_.token_ + 1}; }
    Value at_;
  };

  Children(Value first, Value last) : begin_(first), end_(last) {}
  Iterator begin() const { return begin_; }
  Iterator end() const { return end_; }
  bool empty() const { return begin_ == end_; }
  /// Takes time in proportion to the answer.
  std::size_t size() const {
    std::size_t count = 0;
    for (Iterator at = begin_; at != end_; ++at) ++count;
    return count;
  }

 private:
  Iterator begin_;
  Iterator end_;
};

/// An object whose keys have been checked.
class Object {
 public:
  explicit Object(Value value) : value_(value) {}
  Value value() const { return value_; }
  Span span() const { return value_.span(); }
  Value required(std::string_view key) const { return value_.require(key); }
  std::optional<Value> optional(std::string_view key) const { return value_.find(key); }
  /// The items of an optional array.
  Children<Value> items(std::string_view key) const;
  /// The members of an optional object whose keys are the user's names.
  Children<Member> members(std::string_view key) const;
  bool flag(std::string_view key, bool absent = false) const;
  std::string_view string(std::string_view key, std::string_view absent) const;

 private:
  Value value_;
};

/// A JSON file, parsed by SAX into an index of 8 bytes a token over the file's own text.
///
/// Loaders fill their model from the index, which lets keys come in any order at a small part of
/// the memory of a DOM. The model needs only the source file, so free the document after loading.
class Document {
 public:
  static constexpr std::size_t kMaxDepth = 512;
  static constexpr std::size_t kMaxErrors = 50;

  /// Throws `InputError` on a syntax error.
  explicit Document(SourceFile& file);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  SourceFile& file() const { return *file_; }
  Value root() { return {this, 0}; }
  /// The top object of a design, with `kind` and `version` checked and `name` allowed.
  Object design(std::string_view kind, std::initializer_list<std::string_view> keys);

  bool hasErrors() const { return !errors_.empty(); }
  /// Throws the recorded errors, if there are any, as one `InputError` in the order of the text.
  void finish();

 private:
  friend class Value;
  class Indexer;

  /// A scalar, a key or an opening bracket. `extent` is the length in bytes, or for a bracket the
  /// index of the first token after its container.
  struct Token {
    std::uint32_t offset;
    std::uint32_t extent;
  };
  static constexpr std::uint32_t kBlockBits = 14;
  static constexpr std::uint32_t kEscapedBit = 1U << 31U;

  Token& token(std::uint32_t index) const {
    return blocks_[index >> kBlockBits][index & ((1U << kBlockBits) - 1)];
  }
  std::size_t endOffset(std::uint32_t index);
  std::string pointerTo(std::uint32_t target);
  void record(std::uint32_t at, Finding finding);

  SourceFile* file_;
  const char* text_;
  /// Blocks rather than one vector, whose doubling would double the peak memory.
  std::vector<std::unique_ptr<Token[]>> blocks_;
  std::uint32_t tokenCount_ = 0;
  /// The decoded text of the strings that contain escapes, ascending by token.
  std::vector<std::pair<std::uint32_t, std::string_view>> decoded_;
  std::vector<Finding> errors_;
};

inline char Value::firstByte() const {
  return isMissing() ? '\0' : document_->text_[document_->token(token_).offset];
}

inline Value Value::next() const {
  return {document_, isArray() || isObject() ? document_->token(token_).extent : token_ + 1};
}

}  // namespace causalcheck::json
