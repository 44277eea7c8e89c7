#pragma once

#include <optional>

#include "analysis/aie/engine/search.h"

namespace causalcheck::aie::engine {

/// The network without its gather locks, if they are its only choices and cannot change its end.
///
/// In a gather, several channels take credit from one lock and pass it on to a second, from which
/// one sender returns it. If there is enough credit, a run can only come to rest with a writer
/// waiting when the sender is stuck in a transfer, and for a sender that writes to host memory that
/// means that the host has not asked for the words. Without the lock the network has no choices and
/// gets at least as far. So if the sender is not stuck there wherever the host might be waiting, no
/// writer waits when a real run comes to rest, and both networks end in the same state.
///
/// This says nothing about races: the lock still cannot tell its writers apart.
std::optional<Network> withoutGatherLocks(const Network& network, const SearchOptions& options);

}  // namespace causalcheck::aie::engine
