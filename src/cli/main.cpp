#include <sys/mman.h>
#include <sys/resource.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <exception>
#include <new>

#include "causalcheck/support/text.h"
#include "cli/command.h"

namespace {

int failWith(std::string_view message) {
  const std::string line = "error: " + causalcheck::printable(message) + "\n";
  static_cast<void>(std::fputs(line.c_str(), stderr));
  return static_cast<int>(causalcheck::cli::ExitStatus::Failed);
}

/// About three times what the most deeply nested input needs.
constexpr std::size_t kStackBytes = std::size_t{1} << 20U;

rlim_t limitOf(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

[[gnu::noinline]] void growStack() {
  std::array<volatile char, kStackBytes> frame;  // NOLINT(*-member-init): one page is enough
  frame.front() = 0;
}

/// Under `ulimit -v`, a stack that cannot grow ends the process without a word. So it grows now,
/// once there is known to be room, and only the heap can run out later.
void reserveStack() {
  if (limitOf(RLIMIT_AS) == RLIM_INFINITY || limitOf(RLIMIT_STACK) < 2 * kStackBytes) return;
  void* const room = mmap(nullptr, kStackBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) throw std::bad_alloc();
  munmap(room, kStackBytes);
  growStack();
}

}  // namespace

int main(int argc, char** argv) {
  // A closed pipe or a file size limit should fail a write, not end the process.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  try {
    reserveStack();
    return static_cast<int>(
        causalcheck::cli::dispatch(causalcheck::cli::allCommands(), argc, argv));
  } catch (const std::bad_alloc&) {
    return failWith("ran out of memory");
  } catch (const std::exception& error) {
    return failWith(error.what());
  }
}
