#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/input/json/document.h"

namespace causalcheck::json {
namespace {

/// An input iterator that keeps its position where the SAX handler can see it.
class Cursor {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  explicit Cursor(const char** position) : position_(position) {}
  reference operator*() const { return **position_; }
  Cursor& operator++() {
    ++*position_;
    return *this;
  }
  bool operator==(const Cursor& other) const { return *position_ == *other.position_; }

 private:
  const char** position_;
};

bool isBetweenTokens(char byte) {
  return byte == ' ' || byte == ',' || byte == ':' || byte == '\n' || byte == '\r' || byte == '\t';
}

/// The library's own words, without its prefix and its quote of the input.
std::string libraryReason(std::string_view what) {
  if (const std::size_t dash = what.find(" - "); dash != std::string_view::npos) {
    what.remove_prefix(dash + 3);
  } else if (const std::size_t bracket = what.find("] "); bracket != std::string_view::npos) {
    what.remove_prefix(bracket + 2);
  }
  constexpr std::size_t kLongest = 120;
  return std::string(what.substr(0, std::min(what.find("; last read"), kLongest)));
}

}  // namespace

/// The SAX handler that fills a document's index. Its method names are the library's.
class Document::Indexer {
 public:
  explicit Indexer(Document& document)
      : document_(&document), text_(document.file_->text()), position_(text_.data()) {}

  void run() {
    const char* end = text_.data() + text_.size();
    nlohmann::json::sax_parse(Cursor(&position_), Cursor(&end), this);
    for (const auto& [first, second] : duplicates_) {
      const Value key(document_, second);
      key.fail(kInputDuplicateKey, fmt::format("the key `{}` appears twice", key.string()), {},
               {{Value(document_, first).span(), "first given here"}});
    }
  }

  bool null() { return addScalar(); }
  bool boolean(bool /*value*/) { return addScalar(); }
  bool number_integer(std::int64_t /*value*/) { return addNumber(); }
  bool number_unsigned(std::uint64_t /*value*/) { return addNumber(); }
  bool number_float(double /*value*/, const std::string& /*text*/) { return addNumber(); }
  static bool binary(nlohmann::json::binary_t& /*value*/) { return false; }

  bool string(std::string& value) {
    addScalar();
    Token& added = document_->token(document_->tokenCount_ - 1);
    // An escape is always longer than what it stands for.
    if (added.extent != value.size() + 2) {
      added.extent |= kEscapedBit;
      document_->decoded_.emplace_back(document_->tokenCount_ - 1, document_->file_->keep(value));
    }
    return true;
  }
  bool key(std::string& name) {
    string(name);
    const std::uint32_t index = document_->tokenCount_ - 1;
    keys_.emplace_back(Value(document_, index).string(), index);
    return true;
  }

  bool start_array(std::size_t /*size*/) { return open(); }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool end_array() { return close(); }
  bool end_object() {
    findDuplicates(std::span(keys_).subspan(open_.back().firstKey));
    keys_.resize(open_.back().firstKey);
    return close();
  }

  bool parse_error(std::size_t bytesRead, const std::string& /*token*/,
                   const nlohmann::json::exception& error) const {
    const std::size_t start = nextTokenStart();
    const std::size_t stop = std::min(bytesRead - 1, text_.size());
    if (stop == text_.size() && !open_.empty()) {
      const std::size_t last = text_.find_last_not_of(" \t\r\n") + 1;
      fail(kInputSyntax, last, "the file ends in the middle of a JSON value; is it cut off?");
    }
    const char next = text_.data()[start];
    const bool afterComma = text_.substr(lastEnd_, start - lastEnd_).find(',') != std::string::npos;
    if (next == '/' || next == '#') {
      fail(kInputSyntax, start, "JSON does not allow comments",
           "Put the remark in a key that starts with `x-`.");
    }
    if ((next == ']' || next == '}') && afterComma) {
      fail(kInputSyntax, text_.rfind(',', start),
           fmt::format("JSON does not allow a comma before `{}`", next), "Remove the comma.");
    }
    if (next == '\'') fail(kInputSyntax, start, "JSON strings take double quotes, not single ones");
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity", "None", "True", "False"}) {
      if (!text_.substr(start).starts_with(word)) continue;
      fail(kInputSyntax, start, fmt::format("JSON has no `{}`", word),
           "Write a number, a string, `true`, `false` or `null`.");
    }
    if (next == '`') {
      fail(kInputSyntax, start, "this is Markdown, not JSON", "Remove the lines with backticks.");
    }
    const std::string reason = libraryReason(error.what());
    // A fault inside a string is shown where it is, any other at the start of its token.
    const bool insideString = reason.starts_with("invalid string");
    fail(kInputSyntax, insideString ? stop : std::min(start, stop), "invalid JSON: " + reason);
  }

 private:
  struct OpenContainer {
    std::uint32_t token;
    std::size_t firstKey;
  };
  using Key = std::pair<std::string_view, std::uint32_t>;

  [[noreturn]] void fail(const Rule& rule, std::size_t offset, std::string message,
                         std::string help = {}) const {
    throw InputError(rule, document_->file_->span(offset, std::min(offset + 1, text_.size())),
                     std::move(message), std::move(help));
  }

  std::size_t bytesRead() const { return static_cast<std::size_t>(position_ - text_.data()); }

  std::size_t nextTokenStart() const {
    std::size_t start = lastEnd_;
    while (isBetweenTokens(text_.data()[start])) ++start;
    return start;
  }

  bool addToken(std::size_t end) {
    const std::size_t start = nextTokenStart();
    const std::uint32_t index = document_->tokenCount_++;
    if ((index >> kBlockBits) == document_->blocks_.size()) {
      document_->blocks_.push_back(std::make_unique_for_overwrite<Token[]>(1U << kBlockBits));
    }
    document_->token(index) = {static_cast<std::uint32_t>(start),
                               static_cast<std::uint32_t>(end - start)};
    lastEnd_ = end;
    return true;
  }
  bool addScalar() { return addToken(bytesRead()); }
  /// The lexer has read one byte past a number, unless the file ends there.
  bool addNumber() {
    const char last = position_[-1];
    return addToken(bytesRead() - (last >= '0' && last <= '9' ? 0 : 1));
  }

  bool open() {
    if (open_.size() == kMaxDepth) {
      fail(kInputLimit, nextTokenStart(),
           fmt::format("JSON is nested more than {} levels deep", kMaxDepth));
    }
    open_.push_back({document_->tokenCount_, keys_.size()});
    return addScalar();
  }
  bool close() {
    document_->token(open_.back().token).extent = document_->tokenCount_;
    open_.pop_back();
    lastEnd_ = bytesRead();
    return true;
  }

  void findDuplicates(std::span<Key> keys) {
    // Most objects are small enough that comparing all pairs beats sorting.
    constexpr std::size_t kFew = 12;
    const bool sorted = keys.size() > kFew;
    if (sorted) std::ranges::sort(keys);
    for (std::size_t i = 1; i < keys.size() && duplicates_.size() < kMaxErrors; ++i) {
      for (std::size_t j = sorted ? i - 1 : 0; j < i; ++j) {
        if (keys[i].first != keys[j].first) continue;
        duplicates_.emplace_back(keys[j].second, keys[i].second);
        break;
      }
    }
  }

  Document* document_;
  std::string_view text_;
  const char* position_;
  std::size_t lastEnd_ = 0;
  std::vector<OpenContainer> open_;
  std::vector<Key> keys_;
  /// Reported after the parse, since a JSON Pointer needs the enclosing containers' ends.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> duplicates_;
};

Document::Document(SourceFile& file) : file_(&file), text_(file.text().data()) {
  // The library would skip a second mark and stop at a NUL byte, both without a word.
  const std::size_t stray = file.text().starts_with('\xEF') ? 0 : file.text().find('\0');
  if (stray != std::string_view::npos) {
    throw InputError(kInputSyntax, file.span(stray, stray + 1), "invalid JSON: stray character");
  }
  Indexer(*this).run();
}

}  // namespace causalcheck::json
