#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "causalcheck/causal/clock.h"

namespace causalcheck::causal {

struct Fingerprint {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  friend auto operator<=>(const Fingerprint&, const Fingerprint&) = default;
};

/// Hashes a state that holds epochs, so that a loop in a steady state repeats its fingerprint.
///
/// Epochs only ever grow, and they are only ever compared within one agent. So each is hashed as
/// its rank among that agent's epochs: {5, 7, 7} and {8, 20, 20} behave alike and hash alike.
class StateDigest {
 public:
  void add(std::uint64_t value);
  void add(Stamp stamp) { stamps_.push_back(std::uint64_t{stamp.agent} << 32U | stamp.epoch); }
  std::size_t stampCount() const { return stamps_.size(); }
  Fingerprint finish();

 private:
  Fingerprint hash_;
  std::vector<std::uint64_t> stamps_;
};

}  // namespace causalcheck::causal
