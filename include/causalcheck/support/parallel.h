#pragma once

#include <cstddef>
#include <functional>

namespace causalcheck {

/// Calls `work` for 0 to `count` - 1, and rethrows the exception of the lowest index.
void forEachInParallel(std::size_t count, std::size_t threads,
                       const std::function<void(std::size_t)>& work);

}  // namespace causalcheck
