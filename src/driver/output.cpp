#include "causalcheck/driver/output.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "causalcheck/driver/arguments.h"

namespace causalcheck::driver {
namespace {

[[noreturn]] void failWriting(std::string_view target, int error) {
  throw UsageError(
      fmt::format("cannot write {}: {}", target, std::generic_category().message(error)));
}

bool writeAll(std::FILE* stream, std::string_view text) {
  return (text.empty() || std::fwrite(text.data(), 1, text.size(), stream) == text.size()) &&
         std::fflush(stream) == 0;
}

/// Returns 0 or the error number.
int writeAndClose(const std::string& path, const char* mode, std::string_view text) {
  std::FILE* stream = std::fopen(path.c_str(), mode);
  if (stream == nullptr) return errno;
  const int error = writeAll(stream, text) ? 0 : errno;
  return std::fclose(stream) != 0 && error == 0 ? errno : error;
}

/// Puts off Ctrl-C and the like, so that no temporary file is left behind.
class InterruptsHeld {
 public:
  InterruptsHeld() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&held, signal);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  InterruptsHeld(const InterruptsHeld&) = delete;
  InterruptsHeld& operator=(const InterruptsHeld&) = delete;
  ~InterruptsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void replaceFile(const std::string& path, std::string_view text) {
  const std::string quoted = fmt::format("`{}`", path);
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A device or pipe has no old content to protect, and must not be renamed over.
    if (const int error = writeAndClose(path, "wb", text); error != 0) failWriting(quoted, error);
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) failWriting(quoted, errno);

  const std::filesystem::path target =
      exists ? std::filesystem::canonical(path) : std::filesystem::path(path);
  const std::string temporary = target.parent_path() / fmt::format(".causalcheck-{}.tmp", getpid());
  const InterruptsHeld held;
  int error = writeAndClose(temporary, "wbx", text);
  if (error == 0 && exists && chmod(temporary.c_str(), old.st_mode & ALLPERMS) != 0) error = errno;
  if (error == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) error = errno;
  if (error != 0) {
    unlink(temporary.c_str());
    failWriting(quoted, error);
  }
}

void writeStream(std::FILE* stream, std::string_view text) {
  if (!writeAll(stream, text) && errno != EPIPE) failWriting("the output", errno);
}

bool isTerminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && environment("TERM") != "dumb";
}

bool wantsColour(std::FILE* stream) {
  return isTerminal(stream) && environment("NO_COLOR").empty();
}

}  // namespace causalcheck::driver
