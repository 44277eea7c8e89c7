#pragma once

#include <algorithm>
#include <string_view>

#include "causalcheck/analysis/aie/execution_options.h"
#include "causalcheck/model/aie/device.h"

namespace causalcheck::aie::engine {

inline constexpr std::string_view kSlackNotTried =
    "The verdict may change with buffering that has not been measured: other sizes could not be "
    "decided. Try them with --slack.";

/// The sizes at a receiver and in an arbiter were measured on npu2 alone, so elsewhere they are
/// in doubt too.
inline Slack variedFor(const Device& device, Slack slack, bool withLess) {
  if (device.name.starts_with("npu2")) return slack;
  for (int* size : {&slack.receiver, &slack.stage}) {
    *size = withLess ? 1 : std::max(*size, slack.port);
  }
  return slack;
}

}  // namespace causalcheck::aie::engine
