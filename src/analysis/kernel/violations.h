#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analysis/kernel/channels.h"
#include "causalcheck/analysis/kernel/precedence.h"

namespace causalcheck::kernel {

/// What an order does wrong. Where one move does several of these, the first names the finding.
enum class Breach : std::uint8_t {
  Nesting,
  UseBeforeDef,
  OutOfScope,
  MemoryHazard,
  EffectMoved,
  StorageMoved,
  FenceCrossed,
  StaleLoad,
  AliasHazard,
  FifoOrder,
  // These may break the program.
  UnguardedLoad,
  UnguardedTrap,
  RacyLoad,
  DivergentWmma,
  // These only depart from zyx's rules.
  RangeOrder,
  Policy,
};

/// Two ops that an order has the wrong way round.
struct Violation {
  Breach breach;
  /// `earlier` has to precede `later`, and does not.
  OpId earlier;
  OpId later;
  /// Set if one of the two entered or left a scope. The other is then its opener or closer.
  std::optional<OpId> crosser;
  /// The op that makes a crossing matter: a writer in the loop, or the other end of a use.
  std::optional<OpId> third;
  /// For `Policy`, the rule departed from.
  Reason reason = Reason::Header;

  OpId otherThan(OpId op) const { return op == earlier ? later : earlier; }
};

/// An order of a kernel whose scopes and operands are sound, with what all its checks need.
struct Trial {
  Trial(const Kernel& judged, const Scopes& itsScopes, const Order& proposed)
      : kernel(judged),
        scopes(itsScopes),
        order(proposed),
        position(positionsIn(proposed)),
        channels(judged) {}

  const Kernel& kernel;
  const Scopes& scopes;
  const Order& order;
  IdVector<OpId, std::uint32_t> position;
  Channels channels;
};

/// Empty exactly if the order is legal. Of the pairs that conflict, which may be quadratically
/// many, it gives for each op the partners that are furthest out of place.
std::vector<Violation> findViolations(const Trial& trial);

/// Adds the edges of `precedence` that the order does not obey, and misplaced ops of its header.
void findDepartures(const Trial& trial, const Precedence& precedence,
                    std::vector<Violation>& found);

}  // namespace causalcheck::kernel
