#pragma once

#include <optional>
#include <vector>

#include "causalcheck/analysis/kernel/precedence.h"
#include "causalcheck/diag/picture.h"
#include "causalcheck/graph/search.h"

namespace causalcheck::kernel {

struct Link {
  OpId from;
  OpId to;
  Reason reason;
};

/// Each link starts where the one before it ends.
using Chain = std::vector<Link>;

/// The links of a path through `precedence`. Steps that one rule covers become one link.
Chain chainAlong(const Precedence& precedence, const graph::Path& path);

/// A short chain that forces `first` before `second`, two different ops, if there is one.
std::optional<Chain> chainBetween(const Kernel& kernel, const Precedence& precedence, OpId first,
                                  OpId second);

/// "load `x` precedes store `s` (def-use: an operand precedes its user)".
std::string describe(const Kernel& kernel, const Link& link);

/// Node and edge `i` stand for link `i`. The chain must have a link, and may be a cycle.
Picture pictureOf(const Kernel& kernel, const Chain& chain);

}  // namespace causalcheck::kernel
