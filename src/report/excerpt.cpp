#include "causalcheck/report/excerpt.h"

#include <algorithm>

#include "causalcheck/support/text.h"
#include "causalcheck/support/utf8.h"

namespace causalcheck::report {
namespace {

constexpr std::size_t kBytesBefore = 60;
constexpr std::size_t kBytesInAll = 120;

std::string shown(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return printable(spaced);
}

bool endsLine(char byte) { return byte == '\n' || byte == '\r'; }

}  // namespace

Excerpt excerptOf(const SourceFile& source, Span span) {
  const std::string_view text = source.text();
  const std::size_t begin = source.offsetOf(span.begin);
  std::size_t first = begin;
  while (first > 0 && !endsLine(text[first - 1]) && begin - first < kBytesBefore) --first;
  const bool cutBefore = first > 0 && !endsLine(text[first - 1]);
  while (first < begin && isContinuationByte(text[first])) ++first;

  std::size_t last = begin;
  while (last < text.size() && !endsLine(text[last]) && last - first < kBytesInAll) ++last;
  const bool cutAfter = last < text.size() && !endsLine(text[last]);
  while (cutAfter && last > begin && isContinuationByte(text[last])) --last;

  const std::size_t end = std::min(source.offsetOf(std::max(span.begin, span.end)), last);
  return {(cutBefore ? "..." : "") + shown(text.substr(first, begin - first)),
          shown(text.substr(begin, end - begin)),
          shown(text.substr(end, last - end)) + (cutAfter ? "..." : "")};
}

}  // namespace causalcheck::report
