#pragma once

#include <string>

#include "causalcheck/analysis/kernel/scheduler.h"
#include "causalcheck/driver/design_kind.h"

namespace causalcheck::driver {

/// The kernel in its JSON format, with `order` as its schedule if given, or else its own.
std::string kernelJson(const kernel::Kernel& kernel, const kernel::Order* order = nullptr);

/// `order` as indented code, with a mark on each op that moved.
std::string scheduleListing(const kernel::Kernel& kernel, const kernel::Order& order);

/// The chain that forces one of two ops before the other, or the news that they are free.
std::string whyOrdered(const kernel::Kernel& kernel, const kernel::Precedence& precedence,
                       kernel::OpId first, kernel::OpId second, ViewFormat format);

}  // namespace causalcheck::driver
