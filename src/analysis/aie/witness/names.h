#pragma once

#include <string>

#include "analysis/aie/engine/network.h"

// What findings call the parts of a network: by the user's FIFO or allocation where there is one.
namespace causalcheck::aie::engine {

/// "`inA`", or else "MM2S 0 of tile (0, 1)".
std::string shortNameOf(const Agent& agent);
/// "`inA` (MM2S 0 of tile (0, 1))".
std::string fullNameOf(const Agent& agent);
/// As `shortNameOf`, without backticks, for a finding's subjects.
const std::string& subjectOf(const Agent& agent);
/// "packet 3 from `inA`".
std::string packetNameOf(const Network& network, TreeId id);
/// "2 full objects of `inA`", or "2 of lock `full`".
std::string lockAmountOf(const Design& design, LockId id, std::int64_t amount);

}  // namespace causalcheck::aie::engine
