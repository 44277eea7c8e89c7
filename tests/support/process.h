#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace causalcheck::test {

struct ProcessResult {
  /// The exit status, or 128 plus the signal that ended the process.
  int status = 0;
  std::string out;
  std::string err;
  double wallSeconds = 0;
  /// User plus system time, which is steadier than wall time on a busy machine.
  double cpuSeconds = 0;
  /// Never below what the caller itself holds at the time, since the process starts as its copy.
  double peakMegabytes = 0;
};

/// Runs a program from the PATH, with no shell. The status is 127 if it cannot be started.
ProcessResult runProcess(const std::vector<std::string>& command, std::string_view input = {});
ProcessResult runCausalcheck(std::vector<std::string> arguments, std::string_view input = {});

}  // namespace causalcheck::test
