#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "causalcheck/causal/access.h"

namespace causalcheck::causal {

/// The race detector: it remembers, by byte range, the accesses that a later one could race with.
///
/// Two accesses race if their bytes overlap, one writes, they are not peers, and the later one's
/// viewpoint does not know the earlier one's stamp. The caller keeps two laws:
///  1. Accesses are recorded in an order in which they could start.
///  2. Knowledge is transitive: who knows an access's stamp knows all that its viewpoint knew.
///
/// In return every reported race is real, and an access that races with any earlier one gets a
/// report. Of earlier accesses that are ordered among themselves, only the last may be named.
///
///     history.record(tile, {.bytes = {0, 4}, .kind = AccessKind::Write,
///                           .stamp = {thread, epoch}, .site = line},
///                    {.clock = warpClock.epochs(), .self = thread});
///
/// Record an asynchronous copy when it is issued, from the issuer's viewpoint, with the stamp of an
/// agent of its own. Whoever sees the copy complete learns that stamp and the issuer's clock.
///
/// Cost does not depend on the size of a range. Like accesses by up to 32 neighbouring agents, with
/// one site and epoch, are stored as one, and are reported as one race with the lowest such agent.
class AccessHistory {
 public:
  enum class AfterRace : std::uint8_t {
    /// Both accesses stay, so the promise above holds for races that the caller excuses too.
    Remember,
    /// The earlier access is dropped from the bytes on which it raced. The first race on each byte
    /// is still found, and a million unordered writes cost no more than ordered ones.
    Forget,
  };

  explicit AccessHistory(AfterRace afterRace = AfterRace::Remember);
  /// A copy goes on by itself, for following both sides of a branch.
  AccessHistory(const AccessHistory& other);
  AccessHistory(AccessHistory&& other) noexcept;
  AccessHistory& operator=(const AccessHistory& other);
  AccessHistory& operator=(AccessHistory&& other) noexcept;
  ~AccessHistory();

  /// Adds the access, and returns the earlier ones that it races with, valid until the next call.
  /// Buffers are separate address spaces; number them from 0 without large gaps.
  std::span<const Access> record(std::uint32_t buffer, const Access& access, const Viewpoint& view);

  /// Optional, before a buffer's first access: gives the range of each access that it will get.
  /// Without this an access costs as many steps as other accesses have cut its range into pieces;
  /// with it, the logarithm of that number. No other range may then be recorded.
  void expect(std::uint32_t buffer, std::span<const ByteRange> ranges);

  /// Forgets the accesses to one buffer, and what was expected of it.
  void forget(std::uint32_t buffer);
  /// Forgets all accesses, as is safe once every agent knows all of them.
  void clear();

 private:
  class Store;
  std::unique_ptr<Store> store_;
};

}  // namespace causalcheck::causal
