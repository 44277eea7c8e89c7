#include "support/measure.h"

#include <algorithm>
#include <ctime>

namespace causalcheck::bench {
namespace {

double cpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double secondsPerCall(const std::function<void()>& work) {
  constexpr double kLongEnough = 0.05;
  const double start = cpuSeconds();
  std::size_t calls = 0;
  // Batches double, so that reading the clock is no part of the result.
  for (std::size_t batch = 1; calls == 0 || cpuSeconds() - start < kLongEnough; batch *= 2) {
    for (std::size_t i = 0; i < batch; ++i) work();
    calls += batch;
  }
  return (cpuSeconds() - start) / static_cast<double>(calls);
}

template <class Job, class Measure, class Projection>
auto interleavedMedians(const std::vector<Job>& jobs, int rounds, Measure measure,
                        Projection seconds) {
  using Sample = decltype(measure(jobs.front()));
  std::vector<std::vector<Sample>> samples(jobs.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < jobs.size(); ++i) samples[i].push_back(measure(jobs[i]));
  }
  std::vector<Sample> medians;
  for (std::vector<Sample>& own : samples) {
    std::ranges::sort(own, {}, seconds);
    medians.push_back(std::move(own[own.size() / 2]));
  }
  return medians;
}

}  // namespace

std::vector<double> medianSeconds(const std::vector<std::function<void()>>& work, int rounds) {
  return interleavedMedians(work, rounds, secondsPerCall, std::identity());
}

std::vector<test::ProcessResult> medianRuns(const std::vector<std::vector<std::string>>& commands,
                                            int rounds) {
  const auto run = [](const std::vector<std::string>& command) {
    test::ProcessResult result = test::runProcess(command);
    // Held outputs would count towards the peak memory of the processes started after them.
    constexpr std::size_t kKeptBytes = std::size_t{1} << 16U;
    result.out = result.out.substr(0, kKeptBytes);
    return result;
  };
  return interleavedMedians(commands, rounds, run, &test::ProcessResult::cpuSeconds);
}

}  // namespace causalcheck::bench
