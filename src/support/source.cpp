#include "causalcheck/support/source.h"

#include <algorithm>
#include <utility>

#include "causalcheck/support/abbreviate.h"
#include "causalcheck/support/utf8.h"

namespace causalcheck {
namespace {

constexpr std::size_t kCheckpointStride = 256;
constexpr std::size_t kLongestPath = 4096;

LineColumn advance(LineColumn position, std::string_view text) {
  for (const char byte : text) {
    if (byte == '\n') {
      position = {position.line + 1, 1};
    } else if (!isContinuationByte(byte)) {
      ++position.column;
    }
  }
  return position;
}

}  // namespace

SourceFile::SourceFile(std::string path, std::string text, std::uint32_t firstPosition)
    : path_(std::move(path)), text_(std::move(text)), firstPosition_(firstPosition) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text_.starts_with(kByteOrderMark)) text_.erase(0, kByteOrderMark.size());
  // Where lines end in a carriage return alone, it must end comments and count as a line.
  if (text_.find('\n') == std::string::npos) std::ranges::replace(text_, '\r', '\n');
}

const std::vector<LineColumn>& SourceFile::checkpoints() const {
  if (checkpoints_.empty()) {
    LineColumn position{1, 1};
    for (std::size_t offset = 0; offset <= text_.size(); offset += kCheckpointStride) {
      checkpoints_.push_back(position);
      position = advance(position, text().substr(offset, kCheckpointStride));
    }
  }
  return checkpoints_;
}

LineColumn SourceFile::lineColumn(std::size_t offset) const {
  const std::size_t rest = offset % kCheckpointStride;
  return advance(checkpoints()[offset / kCheckpointStride], text().substr(offset - rest, rest));
}

std::uint32_t SourceFile::addOrigin(const Origin& origin) {
  abbreviate(origins_.emplace_back(origin).file, *this, kLongestPath);
  return static_cast<std::uint32_t>(origins_.size() - 1);
}

void SourceFile::setOrigin(Span range, std::uint32_t origin) {
  originRanges_.insert_or_assign(originRanges_.end(), range.begin, OriginRange{range.end, origin});
}

std::vector<Origin> SourceFile::originsOf(Span span) const {
  auto range = originRanges_.upper_bound(span.begin);
  if (range == originRanges_.begin() || (--range)->second.end <= span.begin) return {};
  std::vector<Origin> chain;
  // The size bound ends a chain of callers that a damaged input has tied into a loop.
  for (std::optional<std::uint32_t> at = range->second.origin; at && chain.size() < origins_.size();
       at = origins_[*at].caller) {
    chain.push_back(origins_[*at]);
  }
  return chain;
}

SourceFile& Sources::add(std::string path, std::string text) {
  SourceFile& file = files_.emplace_back(std::move(path), std::move(text), nextPosition_);
  // One spare position, so that the end of a file is not the start of the next.
  nextPosition_ += static_cast<std::uint32_t>(file.text().size()) + 1;
  return file;
}

const SourceFile* Sources::fileOf(Span span) const {
  for (const SourceFile& file : files_) {
    if (file.contains({span.begin, span.begin})) return &file;
  }
  return nullptr;
}

}  // namespace causalcheck
