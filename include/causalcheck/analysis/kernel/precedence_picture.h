#pragma once

#include "causalcheck/analysis/kernel/precedence.h"
#include "causalcheck/diag/picture.h"

namespace causalcheck::kernel {

/// The precedence graph, with its ops in the sequence of `order`. Every use is drawn; of the other
/// edges, those that follow from the ties to control ops are left out.
Picture precedencePicture(const Kernel& kernel, const Precedence& precedence, const Order& order);

}  // namespace causalcheck::kernel
