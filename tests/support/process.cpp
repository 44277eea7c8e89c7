#include "support/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <stdexcept>

#include "support/files.h"

namespace causalcheck::test {
namespace {

double secondsOf(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

ProcessResult runProcess(const std::vector<std::string>& command, std::string_view input) {
  const ScratchDirectory scratch;
  const std::string in = scratch.write("in", input);
  const std::string out = scratch.write("out", "");
  const std::string err = scratch.write("err", "");
  std::vector<std::string> words = command;
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child == 0) {
    dup2(open(in.c_str(), O_RDONLY), STDIN_FILENO);
    dup2(open(out.c_str(), O_WRONLY), STDOUT_FILENO);
    dup2(open(err.c_str(), O_WRONLY), STDERR_FILENO);
    execvp(argv[0], argv.data());
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
    throw std::runtime_error("cannot run " + command.front());
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = readFile(out),
          .err = readFile(err),
          .wallSeconds = elapsed.count(),
          .cpuSeconds = secondsOf(usage.ru_utime) + secondsOf(usage.ru_stime),
          .peakMegabytes = static_cast<double>(usage.ru_maxrss) / 1024};
}

ProcessResult runCausalcheck(std::vector<std::string> arguments, std::string_view input) {
  arguments.insert(arguments.begin(), causalcheckBinary());
  return runProcess(arguments, input);
}

}  // namespace causalcheck::test
