#pragma once

#include "causalcheck/driver/arguments.h"

namespace causalcheck::driver {

inline constexpr Option kGpuSteps{
    .name = "gpu-steps",
    .takes = Option::Takes::Number,
    .placeholder = "N",
    .help = "Steps of the GPU machine for one kernel (default 500000000, a few seconds)",
};

/// An epoch has 32 bits, and no two steps of one warp cost less than this allows.
inline constexpr std::uint64_t kMaxGpuSteps = 8'000'000'000;

}  // namespace causalcheck::driver
