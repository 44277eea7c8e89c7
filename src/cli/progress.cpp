#include "cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <csignal>

#include "causalcheck/support/text.h"

namespace causalcheck::cli {
namespace {

constexpr std::string_view kEraseLine = "\r\x1B[K";

void putOnTerminal(std::string_view text) {
  // There is nowhere to report that the terminal has gone.
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

void eraseAndStop(int signal) {
  putOnTerminal(kEraseLine);
  // Dying of the signal itself tells a calling shell to stop its script too.
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

}  // namespace

ProgressLine::ProgressLine() : thread_([this](const std::stop_token& stop) { draw(stop); }) {
  if (std::signal(SIGINT, eraseAndStop) == SIG_IGN) static_cast<void>(std::signal(SIGINT, SIG_IGN));
}

void ProgressLine::show(std::string text) {
  const std::scoped_lock lock(mutex_);
  text_ = std::move(text);
}

void ProgressLine::draw(const std::stop_token& stop) {
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  int ticks = 0;
  while (!timer.wait_for(lock, stop, std::chrono::milliseconds(500),
                         [&stop] { return stop.stop_requested(); })) {
    // Wrapping is turned off while it is written, so a long path cannot leave lines behind.
    putOnTerminal(
        fmt::format("{}\x1B[?7l{} s: {}\x1B[?7h", kEraseLine, ++ticks / 2, printable(text_)));
  }
  if (ticks > 0) putOnTerminal(kEraseLine);
}

}  // namespace causalcheck::cli
