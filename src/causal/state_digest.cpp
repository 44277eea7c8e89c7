#include "causalcheck/causal/state_digest.h"

#include <algorithm>

namespace causalcheck::causal {
namespace {

std::uint64_t scrambled(std::uint64_t value, std::uint64_t oddFactor) {
  value = (value ^ (value >> 31U)) * oddFactor;
  value = (value ^ (value >> 29U)) * oddFactor;
  return value ^ (value >> 32U);
}

}  // namespace

void StateDigest::add(std::uint64_t value) {
  hash_.low = scrambled(hash_.low + value + 1, 0x9e3779b97f4a7c15U);
  hash_.high = scrambled((hash_.high + 1) ^ value, 0xd6e8feb86659fd93U);
}

Fingerprint StateDigest::finish() {
  std::vector<std::uint64_t> sorted = stamps_;
  std::ranges::sort(sorted);
  sorted.erase(std::ranges::unique(sorted).begin(), sorted.end());
  for (const std::uint64_t stamp : stamps_) {
    const auto rank = std::ranges::lower_bound(sorted, stamp) - sorted.begin() + 1;
    // Epoch 0 is known to everyone, so it differs from the lowest real epoch.
    const bool isZero = static_cast<Epoch>(stamp) == 0;
    add((stamp >> 32U << 32U) | (isZero ? 0 : static_cast<std::uint64_t>(rank)));
  }
  stamps_.clear();
  return hash_;
}

}  // namespace causalcheck::causal
