#include <csignal>
#include <cstdio>
#include <exception>

#include "causalcheck/support/text.h"
#include "cli/command.h"

namespace {

int failWith(std::string_view message) {
  const std::string line = "error: " + causalcheck::printable(message) + "\n";
  static_cast<void>(std::fputs(line.c_str(), stderr));
  return static_cast<int>(causalcheck::cli::ExitStatus::Failed);
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a file size limit should fail a write, not end the process.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    return static_cast<int>(
        causalcheck::cli::dispatch(causalcheck::cli::allCommands(), argc, argv));
  } catch (const std::bad_alloc&) {
    return failWith("ran out of memory");
  } catch (const std::exception& error) {
    return failWith(error.what());
  }
}
