#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "causalcheck/diag/design_report.h"
#include "causalcheck/driver/arguments.h"

// A whole run of `check`: finding files, configuration, jobs, suppression and baselines.
namespace causalcheck::driver {

/// The options of `check` that can differ from file to file, and so can be configured.
std::vector<const Option*> fileOptions();
/// The options of `check` that `runChecks` reads once.
std::vector<const Option*> runOptions();

struct RunResult {
  std::vector<FileReport> files;
  /// Every file that was read for a design, which no output may overwrite.
  std::vector<std::string> inputs;
  /// Remarks about the run itself, such as how many files were passed over.
  std::vector<std::string> remarks;
  /// How many threads the run may use.
  std::size_t jobs = 1;
  bool hasUnreadable = false;
  /// A finding reaches the `fail-on` severity of its file.
  bool hasFailing = false;
  /// A property is undecided in a file that does not allow that.
  bool hasUndecided = false;
};

/// A configuration or baseline file cannot be read, so no result could be trusted.
class SettingsError : public std::exception {
 public:
  explicit SettingsError(FileReport report)
      : report_(std::make_shared<const FileReport>(std::move(report))) {}
  const FileReport& report() const { return *report_; }
  const char* what() const noexcept override { return report_->path.c_str(); }

 private:
  std::shared_ptr<const FileReport> report_;
};

/// Told of each file as it is started, from any thread: its number, how many there are, its path.
using ProgressCallback = std::function<void(std::size_t, std::size_t, const std::string&)>;

/// Checks files, directories and `-`, in the order given and within a directory by name. The
/// result does not depend on the number of jobs. Throws `UsageError` or `SettingsError`.
RunResult runChecks(std::span<const std::string> paths, const Arguments& commandLine,
                    const ProgressCallback& onStart = {});

}  // namespace causalcheck::driver
