#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/support/span.h"

namespace causalcheck {

/// Lines and columns count from 1, columns in code points. 0 means unknown.
struct LineColumn {
  std::uint32_t line = 0;
  std::uint32_t column = 0;
};

/// A place in the program that an input was generated from: MLIR's `loc`, PTX's `.loc`.
struct Origin {
  std::string_view file;
  LineColumn position;
  /// The call that this place was inlined into, as an index from `SourceFile::addOrigin`.
  std::optional<std::uint32_t> caller;
};

/// The text of one input, without its byte order mark. The text is followed by a NUL byte.
class SourceFile {
 public:
  SourceFile(std::string path, std::string text, std::uint32_t firstPosition);

  const std::string& path() const { return path_; }
  std::string_view text() const { return text_; }

  /// The span of the bytes [begin, end) of `text()`.
  Span span(std::size_t begin, std::size_t end) const {
    return {static_cast<std::uint32_t>(firstPosition_ + begin),
            static_cast<std::uint32_t>(firstPosition_ + end)};
  }
  std::size_t offsetOf(std::uint32_t position) const { return position - firstPosition_; }
  bool contains(Span other) const { return span(0, text_.size()).contains(other); }

  LineColumn lineColumn(std::size_t offset) const;

  /// Stores text that is not literally in the file, so that a model can hold a view of it.
  std::string_view keep(std::string text) { return kept_.emplace_back(std::move(text)); }

  std::uint32_t addOrigin(const Origin& origin);
  /// Says that the spans which begin within `range` came from `origin`. Ranges must not overlap.
  void setOrigin(Span range, std::uint32_t origin);
  /// Where `span` came from, followed by the calls that it was inlined into.
  std::vector<Origin> originsOf(Span span) const;

 private:
  struct OriginRange {
    std::uint32_t end;
    std::uint32_t origin;
  };
  /// The line and column at a multiple of a fixed stride, so that long lines cost no more.
  const std::vector<LineColumn>& checkpoints() const;

  std::string path_;
  std::string text_;
  std::uint32_t firstPosition_;
  std::deque<std::string> kept_;
  std::vector<Origin> origins_;
  std::map<std::uint32_t, OriginRange> originRanges_;
  mutable std::vector<LineColumn> checkpoints_;
};

/// Owns the files behind one input. Spans and names in a model stay valid while it lives.
class Sources {
 public:
  SourceFile& add(std::string path, std::string text);
  /// Null for a span without a position.
  const SourceFile* fileOf(Span span) const;
  const std::deque<SourceFile>& files() const { return files_; }

 private:
  std::deque<SourceFile> files_;
  std::uint32_t nextPosition_ = 1;
};

}  // namespace causalcheck
