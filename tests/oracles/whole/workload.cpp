#include "oracles/whole/workload.h"

#include <fmt/format.h>

#include "causalcheck/support/split.h"
#include "support/files.h"

namespace causalcheck::bench {

std::vector<std::string> commandOf(std::string_view arguments,
                                   const std::filesystem::path& directory) {
  std::vector<std::string> command{test::causalcheckBinary()};
  for (const std::string_view word : split(arguments, " ")) {
    if (word == "@") {
      command.push_back(test::filesIn(directory).front());
    } else {
      command.push_back(word.starts_with('@') ? directory / word.substr(1)
                                              : std::filesystem::path(word));
    }
  }
  return command;
}

std::vector<Group> allWorkloads(unsigned seed) {
  return {cfgWorkloads(seed), kernelWorkloads(seed), timelineWorkloads(seed), scopeWorkloads(),
          ptxWorkloads(),     aieWorkloads(),        runWorkloads()};
}

std::string each(std::size_t count, std::string_view pattern, std::string_view separator) {
  std::string text;
  for (std::size_t index = 0; index < count; ++index) {
    if (index > 0) text += separator;
    for (std::string_view rest = pattern; !rest.empty();) {
      const bool counts = rest.starts_with("<i>") || rest.starts_with("<j>");
      if (counts) {
        text += std::to_string(rest[1] == 'i' ? index : index + 1);
      } else {
        text += rest.front();
      }
      rest.remove_prefix(counts ? 3 : 1);
    }
  }
  return text;
}

Files design(std::string_view kind, std::string_view members) {
  return {{"design.json", fmt::format(R"({{"kind": "{}", "version": 1, {}}})", kind, members)}};
}

std::vector<std::string> inFormats(std::string_view command, std::string_view formats,
                                   std::vector<std::string> before) {
  for (const std::string_view format : split(formats, "|")) {
    before.push_back(fmt::format("{} --format {}", command, format));
  }
  return before;
}

}  // namespace causalcheck::bench
