#include "cli/destination.h"

#include <fmt/format.h>

#include <filesystem>

#include "causalcheck/driver/output.h"

namespace causalcheck::cli {

void refuseToOverwrite(const std::string& output, std::span<const std::string> inputs) {
  for (const std::string& input : inputs) {
    std::error_code ignored;
    if (std::filesystem::equivalent(input, output, ignored)) {
      throw driver::UsageError(fmt::format("the output would overwrite the input `{}`", input));
    }
  }
}

Destination::Destination(const Invocation& invocation)
    : colour_(invocation.arguments.text(kColorOption).value_or("auto")) {
  const std::string_view path = invocation.arguments.text(kOutputOption).value_or("-");
  if (path != "-") path_ = path;
}

void Destination::protect(std::span<const std::string> inputs) const {
  if (path_) refuseToOverwrite(*path_, inputs);
}

report::TextStyle Destination::styleFor(std::FILE* stream) const {
  return {.colour = colour_ == "always" ||
                    (colour_ == "auto" && stream != nullptr && driver::wantsColour(stream))};
}

}  // namespace causalcheck::cli
