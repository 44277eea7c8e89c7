#include "cli/destination.h"

#include <fmt/core.h>

#include <filesystem>

#include "causalcheck/driver/check.h"
#include "causalcheck/driver/output.h"

namespace causalcheck::cli {

Destination::Destination(const Invocation& invocation)
    : colour_(invocation.arguments.text(kColorOption).value_or("auto")) {
  const std::string_view path = invocation.arguments.text(kOutputOption).value_or("-");
  if (path == "-") return;
  path_ = path;
  for (const auto inputs : {std::span<const std::string>(invocation.operands),
                            invocation.arguments.values(driver::kRoutingOption)}) {
    for (const std::string& input : inputs) {
      std::error_code ignored;
      if (std::filesystem::equivalent(input, path, ignored)) {
        throw driver::UsageError(fmt::format("--output would overwrite the input `{}`", input));
      }
    }
  }
}

report::TextStyle Destination::styleFor(std::FILE* stream) const {
  return {.colour = colour_ == "always" ||
                    (colour_ == "auto" && stream != nullptr && driver::wantsColour(stream))};
}

void Destination::write(std::string_view text) const {
  if (path_) {
    driver::replaceFile(*path_, text);
  } else {
    driver::writeStream(stdout, text);
  }
}

}  // namespace causalcheck::cli
