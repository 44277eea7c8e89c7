#include "causalcheck/report/formats.h"

#include "causalcheck/report/json_report.h"
#include "causalcheck/report/text_report.h"

namespace causalcheck::report {

std::string render(std::string_view format, std::span<const FileReport> files,
                   const RenderOptions& options) {
  if (format == "json") return renderJson(files);
  return renderText(files, {.colour = options.colour, .quiet = options.quiet});
}

}  // namespace causalcheck::report
