#include "causalcheck/support/abbreviate.h"

#include <fmt/format.h>

#include "causalcheck/support/utf8.h"

namespace causalcheck {

std::string abbreviated(std::string_view name, std::size_t longest) {
  if (name.size() <= longest) return std::string(name);
  const auto characterAt = [&](std::size_t at) {
    const std::size_t last = at + 3;
    while (at < last && isContinuationByte(name[at])) ++at;
    return at;
  };
  return fmt::format("{}...{}", name.substr(0, characterAt(kLongestCitedName / 2)),
                     name.substr(characterAt(name.size() - kLongestCitedName / 4)));
}

void abbreviate(std::string_view& name, SourceFile& file, std::size_t longest) {
  if (name.size() > longest) name = file.keep(abbreviated(name, longest));
}

}  // namespace causalcheck
