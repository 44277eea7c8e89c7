#include "causalcheck/report/location.h"

#include <fmt/format.h>

#include <algorithm>

namespace causalcheck::report {

Location locate(const Sources& sources, Span span) {
  const SourceFile* source = sources.fileOf(span);
  if (source == nullptr) return {};
  const std::size_t begin = source->offsetOf(span.begin);
  const std::size_t end =
      std::min(source->offsetOf(std::max(span.begin, span.end)), source->text().size());
  return {source->path(), source, source->lineColumn(begin), source->lineColumn(end),
          source->originsOf(span)};
}

Location locate(const FileReport& report, Span span) {
  Location location = locate(*report.sources, span);
  if (location.source == nullptr) location.file = report.path;
  return location;
}

std::string placeName(std::string_view file, LineColumn position) {
  if (position.line == 0) return std::string(file);
  if (position.column == 0) return fmt::format("{}:{}", file, position.line);
  return fmt::format("{}:{}:{}", file, position.line, position.column);
}

}  // namespace causalcheck::report
