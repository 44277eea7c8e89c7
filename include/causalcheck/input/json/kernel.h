#pragma once

#include <cstddef>

#include "causalcheck/input/json/document.h"
#include "causalcheck/model/kernel.h"

namespace causalcheck::kernel {

/// Findings repeat ids, and each access is checked once per group of its target.
inline constexpr std::size_t kMaxIdBytes = 4096;
inline constexpr std::size_t kMaxGroupsPerTarget = 64;

/// Throws `InputError`.
Kernel loadKernel(json::Document& document);

/// Replaces the proposal of `kernel` by a JSON array of ids, an object with a `schedule`, plain ids
/// between spaces or commas, or the kernel as it stands after a pass, whose facts are added too.
/// Throws `InputError`.
void loadProposal(SourceFile& file, Kernel& kernel);

}  // namespace causalcheck::kernel
