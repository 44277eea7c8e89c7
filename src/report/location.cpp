#include "causalcheck/report/location.h"

#include <fmt/core.h>

#include <algorithm>

namespace causalcheck::report {

Location locate(const FileReport& report, Span span) {
  const SourceFile* source = report.sources->fileOf(span);
  if (source == nullptr) return {.file = report.path};
  const std::size_t begin = source->offsetOf(span.begin);
  const std::size_t end =
      std::min(source->offsetOf(std::max(span.begin, span.end)), source->text().size());
  return {source->path(), source, source->lineColumn(begin), source->lineColumn(end),
          source->originsOf(span)};
}

std::string placeName(std::string_view file, LineColumn position) {
  if (position.line == 0) return std::string(file);
  if (position.column == 0) return fmt::format("{}:{}", file, position.line);
  return fmt::format("{}:{}:{}", file, position.line, position.column);
}

}  // namespace causalcheck::report
