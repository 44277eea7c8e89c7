#pragma once

#include <mutex>
#include <string>
#include <thread>

namespace causalcheck::cli {

/// One line on a terminal's standard error that says what a long run is doing. It appears after
/// half a second, and is erased at the end and on Ctrl-C.
class ProgressLine {
 public:
  ProgressLine();
  /// May be called from any thread.
  void show(std::string text);

 private:
  void draw(const std::stop_token& stop);

  std::mutex mutex_;
  std::string text_;
  std::jthread thread_;
};

}  // namespace causalcheck::cli
