#include "causalcheck/driver/output.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <memory>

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

void pour(const report::TextSource& source, const report::TextSink::Drain& drain) {
  report::TextSink sink(drain);
  source(sink);
  sink.flush();
}

/// Passes all its text to the drain that it is given.
using Producer = std::function<void(const report::TextSink::Drain&)>;

struct CloseFile {
  void operator()(std::FILE* stream) const { static_cast<void>(std::fclose(stream)); }
};

void writeAndClose(const std::string& path, const char* mode, const Producer& produce,
                   std::string_view target) {
  std::unique_ptr<std::FILE, CloseFile> stream(std::fopen(path.c_str(), mode));
  if (!stream) failWriting(target, errno);
  produce([&](std::string_view piece) {
    if (!writeAll(stream.get(), piece)) failWriting(target, errno);
  });
  if (std::fclose(stream.release()) != 0) failWriting(target, errno);
}

/// A file that is gone with this object. Ctrl-C and the like are put off until then.
class TemporaryFile {
 public:
  explicit TemporaryFile(std::string path) : path_(std::move(path)) {
    sigemptyset(&held_);
    for (const int signal : kInterrupts) {
      // Under `nohup` a signal is ignored, and would only count as pending if it were held.
      struct sigaction action {};
      sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&held_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() {
    unlink(path_.c_str());
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

  const std::string& path() const { return path_; }
  bool isInterrupted() const {
    sigset_t pending;
    sigpending(&pending);
    return std::ranges::any_of(kInterrupts, [&](int signal) {
      return sigismember(&held_, signal) == 1 && sigismember(&pending, signal) == 1;
    });
  }

 private:
  static constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGHUP};

  std::string path_;
  sigset_t held_{};
  sigset_t before_{};
};

void replaceWith(const std::string& path, const Producer& produce) {
  const std::string quoted = fmt::format("`{}`", path);
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    // A device or pipe has no old content to protect, and must not be renamed over.
    writeAndClose(path, "wb", produce, quoted);
    return;
  }
  if (exists && access(path.c_str(), W_OK) != 0) failWriting(quoted, errno);

  const std::filesystem::path target =
      exists ? std::filesystem::canonical(path) : std::filesystem::path(path);
  const TemporaryFile temporary(target.parent_path() /
                                fmt::format(".causalcheck-{}.tmp", getpid()));
  const auto produceUntilInterrupted = [&](const report::TextSink::Drain& drain) {
    produce([&](std::string_view piece) {
      if (temporary.isInterrupted()) failWriting(quoted, EINTR);
      drain(piece);
    });
  };
  writeAndClose(temporary.path(), "wbx", produceUntilInterrupted, quoted);
  if ((exists && chmod(temporary.path().c_str(), old.st_mode & ALLPERMS) != 0) ||
      std::rename(temporary.path().c_str(), target.c_str()) != 0) {
    failWriting(quoted, errno);
  }
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

void replaceFile(const std::string& path, std::string_view text) {
  replaceWith(path, [&](const report::TextSink::Drain& drain) { drain(text); });
}

void replaceFile(const std::string& path, const report::TextSource& source) {
  replaceWith(path, [&](const report::TextSink::Drain& drain) { pour(source, drain); });
}

void writeStream(std::FILE* stream, std::string_view text) {
  if (!writeAll(stream, text) && errno != EPIPE) failWriting("the output", errno);
}

void writeStream(std::FILE* stream, const report::TextSource& source) {
  pour(source, [&](std::string_view piece) { writeStream(stream, piece); });
}

bool isTerminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && environment("TERM") != "dumb";
}

bool wantsColour(std::FILE* stream) {
  return isTerminal(stream) && environment("NO_COLOR").empty();
}

}  // namespace causalcheck::driver
