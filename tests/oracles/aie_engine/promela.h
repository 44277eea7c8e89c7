#pragma once

#include <optional>
#include <string>

#include "oracles/aie_engine/rules.h"

namespace causalcheck::aie::oracle {

/// A model whose assertion fails if the host can be left unfinished in an end state. All runs must
/// be finite. It gives SPIN our first reduction: forced steps run to exhaustion without a stored
/// state, and only choices branch.
std::string promelaOf(const Rules& rules);

struct SpinRun {
  bool hangs = false;
  /// CPU time, of generating and compiling the verifier and of running it.
  double buildSeconds = 0;
  double searchSeconds = 0;
};

/// Needs `spin`, `cc`, `env` and `timeout`. Gives nothing if they are missing, or if the search
/// takes longer than `seconds`.
std::optional<SpinRun> runSpin(const std::string& promela, const std::string& optimisation,
                               int seconds);

}  // namespace causalcheck::aie::oracle
