#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace causalcheck::test {

std::filesystem::path projectDirectory();
/// `../shared/corpus`, or `$CAUSALCHECK_CORPUS`.
std::filesystem::path corpusDirectory();
std::filesystem::path causalcheckBinary();

std::string readFile(const std::filesystem::path& path);
/// The files below `directory` whose names end in `suffix`, sorted.
std::vector<std::filesystem::path> filesIn(const std::filesystem::path& directory,
                                           std::string_view suffix = {});
/// The rows of a tab-separated file, without its header row and `#` comments.
std::vector<std::vector<std::string>> readTable(const std::filesystem::path& path);

/// A directory that is removed with all that it holds.
class ScratchDirectory {
 public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::filesystem::path& path() const { return path_; }
  /// Returns the new file's path.
  std::string write(const std::filesystem::path& name, std::string_view text) const;

 private:
  std::filesystem::path path_;
};

}  // namespace causalcheck::test
