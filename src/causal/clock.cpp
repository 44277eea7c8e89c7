#include "causalcheck/causal/clock.h"

#include <algorithm>
#include <cstring>

namespace causalcheck::causal {
namespace {

// Four epochs at a time, in the vector registers that every 64-bit processor has.
using Quad [[gnu::vector_size(16)]] = Epoch;
using QuadMask [[gnu::vector_size(16)]] = std::int32_t;
constexpr std::size_t kQuad = sizeof(Quad) / sizeof(Epoch);

Quad loadQuad(const Epoch* epochs) {
  Quad quad;
  std::memcpy(&quad, epochs, sizeof quad);
  return quad;
}

bool anyOf(QuadMask mask) { return (mask[0] | mask[1] | mask[2] | mask[3]) != 0; }

bool anyProgress(std::span<const Epoch> epochs) {
  return std::ranges::any_of(epochs, [](Epoch epoch) { return epoch != 0; });
}

}  // namespace

void join(std::span<Epoch> target, std::span<const Epoch> source) {
  std::size_t at = 0;
#pragma GCC unroll 4
  for (; at + kQuad <= source.size(); at += kQuad) {
    const Quad ours = loadQuad(&target[at]);
    const Quad theirs = loadQuad(&source[at]);
    const Quad larger = ours > theirs ? ours : theirs;
    std::memcpy(&target[at], &larger, sizeof larger);
  }
  for (; at < source.size(); ++at) target[at] = std::max(target[at], source[at]);
}

Order compare(std::span<const Epoch> a, std::span<const Epoch> b) {
  const std::size_t common = std::min(a.size(), b.size());
  QuadMask aheadMask{};
  QuadMask behindMask{};
  std::size_t at = 0;
  for (; at + kQuad <= common; at += kQuad) {
    aheadMask |= loadQuad(&a[at]) > loadQuad(&b[at]);
    behindMask |= loadQuad(&b[at]) > loadQuad(&a[at]);
  }
  bool ahead = anyOf(aheadMask);
  bool behind = anyOf(behindMask);
  for (; at < common; ++at) {
    ahead |= a[at] > b[at];
    behind |= b[at] > a[at];
  }
  return orderOf(ahead || anyProgress(a.subspan(common)), behind || anyProgress(b.subspan(common)));
}

}  // namespace causalcheck::causal
