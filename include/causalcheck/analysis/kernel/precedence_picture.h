#pragma once

#include "causalcheck/analysis/kernel/precedence.h"
#include "causalcheck/diag/picture.h"

namespace causalcheck::kernel {

/// The precedence graph, with its ops in the sequence of `order`. An edge that ties an op to a
/// control op is left out where the op's operands, users or fellow accesses imply it.
Picture precedencePicture(const Kernel& kernel, const Precedence& precedence, const Order& order);

}  // namespace causalcheck::kernel
