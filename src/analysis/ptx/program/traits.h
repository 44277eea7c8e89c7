#pragma once

#include "analysis/ptx/program/flow.h"
#include "analysis/ptx/program/program.h"

namespace causalcheck::ptx {

/// Turns the generic accesses that no shared address can reach into plain loads and stores.
void separateSpaces(Program& program);

/// Fills in the traits that depend on where values come from and go to.
void inferTraits(Program& program, const Flow& flow);

/// Whether a failure of the wait at `pc` can only lead to another try at the same wait.
bool isRetried(const Program& program, Pc pc);

}  // namespace causalcheck::ptx
