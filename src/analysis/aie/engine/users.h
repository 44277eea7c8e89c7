#pragma once

#include "analysis/aie/engine/builder.h"

namespace causalcheck::aie::engine {

/// Notes who may use each lock and memory, and who may start or reset each agent. From that follow
/// each lock's mode and the network's choosers. All code must have been compiled.
void noteUsers(Builder& builder);

}  // namespace causalcheck::aie::engine
