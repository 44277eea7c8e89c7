#pragma once

#include "analysis/kernel/finding_list.h"

namespace causalcheck::kernel {

/// Checks the types that the kernel states, and those that follow from them. Operands must be
/// sound.
void checkTypes(const Kernel& kernel, FindingList& findings);

}  // namespace causalcheck::kernel
