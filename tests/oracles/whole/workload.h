#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace causalcheck::bench {

/// Texts by file name.
using Files = std::map<std::string, std::string>;

/// Inputs of one shape, at any size, and what is run on them.
struct Workload {
  /// Follows the size in the table, as in "100,000 blocks, structured".
  std::string_view shape;
  /// The larger of the two sizes.
  std::size_t size = 0;
  std::function<Files(std::size_t size)> generate;
  /// The arguments of each run. `@NAME` is a file, and `@` alone is the first file by name.
  std::vector<std::string> commands{"check @"};
};

struct Group {
  std::string_view name;
  std::vector<Workload> workloads;
};

Group cfgWorkloads(unsigned seed);
Group kernelWorkloads(unsigned seed);
Group timelineWorkloads(unsigned seed);
Group scopeWorkloads();
Group ptxWorkloads();
Group aieWorkloads();
/// Report formats, suppression, directories and damaged input.
Group runWorkloads();
std::vector<Group> allWorkloads(unsigned seed);

/// The program and its arguments, for files that lie in `directory`.
std::vector<std::string> commandOf(std::string_view arguments,
                                   const std::filesystem::path& directory);

/// `count` copies of `pattern`, in which `<i>` counts from 0 and `<j>` from 1.
std::string each(std::size_t count, std::string_view pattern, std::string_view separator = "");
/// A JSON design with the given members.
Files design(std::string_view kind, std::string_view members);
/// `command` in each of the formats, which are separated by `|`.
std::vector<std::string> inFormats(std::string_view command, std::string_view formats,
                                   std::vector<std::string> before = {});

}  // namespace causalcheck::bench
