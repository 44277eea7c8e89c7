#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/aie/engine/search.h"
#include "causalcheck/diag/finding.h"

namespace causalcheck::aie::engine {

/// The places at which a change might cure a deadlock.
struct Suspects {
  struct Pool {
    std::string fifo;
    Coord tile;
  };
  struct Arbiter {
    Coord tile;
    int number = 0;
  };
  /// Pools that are too small for someone who waits.
  std::vector<Pool> pools;
  std::vector<Arbiter> arbiters;
  /// The op at which the host waits, if the array waits for something that it does later.
  std::optional<Span> earlyWait;
  /// Transfers without a token, on the channel that the host waits for.
  std::vector<Span> silentTasks;
};

struct Diagnosis {
  Finding finding;
  Suspects suspects;
};

/// Turns the deadlock or fault that a search found into a finding with a witness. Gives nothing if
/// the replay does not confirm it.
std::optional<Diagnosis> diagnose(const Network& network, const SearchOptions& options,
                                  const SearchResult& result);

}  // namespace causalcheck::aie::engine
