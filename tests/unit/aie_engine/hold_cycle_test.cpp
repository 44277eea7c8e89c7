// The stream analysis against its definitions, written out with no regard for cost.
#include <algorithm>
#include <map>
#include <set>

#include "causalcheck/analysis/aie/streams.h"
#include "oracles/aie_engine/random_design.h"
#include "support/test.h"

namespace causalcheck::aie {
namespace {

/// A port and whether it sends; a core is the `Core` port that does not.
using Party = std::pair<TilePort, bool>;

Party senderOf(const Stream& stream) { return {stream.source, true}; }
Party receiverOf(const Stream& stream) { return {stream.destination, false}; }
bool isDma(const Party& party) { return party.first.port.bundle == Bundle::Dma; }

class PlainBlocking {
 public:
  explicit PlainBlocking(const StreamAnalysis& analysis)
      : analysis_(analysis), design_(analysis.design()) {
    for (const Core& core : design_.cores) {
      for (const Body& body : core.program.bodies) {
        for (const Op& op : body) {
          if (const auto* use = op.as<LockUse>())
            add({{design_.tiles[core.tile].at, {}}, false}, *use);
        }
      }
    }
    const Program& host = design_.sequences.front().program;
    for (const Chain& chain : design_.chains) add(chain);
    for (const Chain& chain : host.tasks) add(chain);
    for (const auto& [waiter, lock] : acquires_) {
      for (const auto& [releaser, released] : releases_) {
        if (lock == released && !isNeverFull(waiter)) drains_.emplace(waiter, releaser);
      }
    }
    addHostWaits(host);
  }

  bool canBlock(StreamId first, StreamId second) const {
    if (!analysis_.canFill(first) || analysis_.sendVolume(first) == 0 ||
        analysis_.sendVolume(second) == 0 || analysis_.maySendAfter(first, second) == false) {
      return false;
    }
    const Party from = senderOf(analysis_.streams()[first]);
    const Party to = receiverOf(analysis_.streams()[first]);
    // The flag marks a receiver that was reached from a sender, and so waits for no other.
    std::set<std::pair<Party, bool>> needed;
    for (const auto& [waiter, other] : drains_) {
      if (waiter == to && other != to) needed.emplace(other, false);
    }
    for (std::size_t known = 0; std::exchange(known, needed.size()) != needed.size();) {
      for (const auto& [party, isBusy] : std::set(needed)) {
        for (const auto& next : awaitedBy(party, isBusy)) {
          if (next.first != from && next.first != to) needed.insert(next);
        }
      }
    }
    const Stream& other = analysis_.streams()[second];
    return std::ranges::any_of(needed, [&](const auto& entry) {
      return entry.first != from &&
             (entry.first == senderOf(other) || entry.first == receiverOf(other));
    });
  }

 private:
  Party partyOf(Channel channel) const {
    return {{design_.tiles[channel.tile].at, {Bundle::Dma, channel.number}},
            channel.direction == Direction::Mm2s};
  }
  void add(const Party& party, const LockUse& use) {
    (use.action == LockAction::Release ? releases_ : acquires_).emplace(party, *use.lock.lock());
  }
  void add(const Chain& chain) {
    for (const Descriptor& descriptor : chain.descriptors) {
      for (const auto& use : {descriptor.acquire, descriptor.release}) {
        if (use) add(partyOf(chain.channel), *use);
      }
    }
  }

  bool isNeverFull(const Party& party) const {
    if (party.second || !isDma(party)) return false;
    for (const StreamId id : analysis_.streams().ids()) {
      if (receiverOf(analysis_.streams()[id]) == party && analysis_.canFill(id)) return false;
    }
    return true;
  }

  void addHostWaits(const Program& host) {
    std::set<Party> awaited;
    for (const Op& op : host.bodies[Program::kEntry]) {
      if (const auto* wait = op.as<op::AwaitToken>()) {
        awaited.insert({partyOf(wait->channel), {{{0, 0}, {Bundle::TileControl, 0}}, true}});
      }
      std::vector<Party> started;
      if (const auto* push = op.as<op::QueueTask>())
        started = {partyOf(host.tasks[push->task].channel)};
      for (const auto& [party, lock] : acquires_) {
        if (op.as<op::SetLock>() != nullptr && op.as<op::SetLock>()->lock == lock)
          started.push_back(party);
      }
      for (const Party& party : started) {
        for (const Party& earlier : awaited) drains_.emplace(party, earlier);
      }
    }
  }

  std::vector<std::pair<Party, bool>> awaitedBy(const Party& party, bool isBusy) const {
    std::vector<std::pair<Party, bool>> others;
    for (const auto& [waiter, other] : drains_) {
      if (waiter == party && other != party) others.emplace_back(other, false);
    }
    for (const Stream& stream : analysis_.streams()) {
      if (!isDma(receiverOf(stream))) continue;
      if (senderOf(stream) == party) others.emplace_back(receiverOf(stream), true);
      if (receiverOf(stream) == party && !isBusy) others.emplace_back(senderOf(stream), false);
    }
    return others;
  }

  const StreamAnalysis& analysis_;
  const Design& design_;
  std::set<std::pair<Party, LockId>> acquires_;
  std::set<std::pair<Party, LockId>> releases_;
  /// Lock and host waits.
  std::set<std::pair<Party, Party>> drains_;
};

/// Tries every way for packets with one destination each to be stuck in a ring.
class PlainCycles {
 public:
  explicit PlainCycles(const StreamAnalysis& analysis) : analysis_(analysis) {}

  bool exist() {
    for (const StreamId id : analysis_.streams().ids()) {
      for (std::size_t hop = 0; hop < hops(id).size() && analysis_.sendVolume(id) != 0; ++hop) {
        if (closes({{id, hop}}, {})) return true;
      }
    }
    return false;
  }

 private:
  /// A packet on entering a hop; one past the last is its receiver.
  using Stuck = std::pair<StreamId, std::size_t>;
  using Holders = std::map<std::pair<Coord, int>, StreamId>;

  const std::vector<Hop>& hops(StreamId id) const { return analysis_.streams()[id].hops; }
  TilePort source(StreamId id) const { return analysis_.streams()[id].source; }

  std::vector<Stuck> hopsIn(Coord tile) const {
    std::vector<Stuck> found;
    for (const StreamId id : analysis_.streams().ids()) {
      for (std::size_t hop = 0; hop < hops(id).size() && analysis_.sendVolume(id) != 0; ++hop) {
        if (hops(id)[hop].input.at == tile) found.emplace_back(id, hop);
      }
    }
    return found;
  }

  bool closesFrom(std::vector<Stuck> ring, Stuck earliest, const Holders& holders) {
    ring.push_back(earliest);
    for (Stuck& next = ring.back(); next.second <= hops(next.first).size(); ++next.second) {
      if (next == ring.front()) return true;
      if (std::ranges::count(ring, next) == 1 && closes(ring, holders)) return true;
    }
    return false;
  }

  bool closesAtReceiver(const std::vector<Stuck>& ring, const Holders& holders) {
    const StreamId id = ring.back().first;
    for (const StreamId other : analysis_.streams().ids()) {
      const bool isApart = source(other) != source(id) && analysis_.streams()[other].destination !=
                                                              analysis_.streams()[id].destination;
      if (isApart && analysis_.canBlock(id, other) && closesFrom(ring, {other, 0}, holders))
        return true;
    }
    return false;
  }

  bool closes(const std::vector<Stuck>& ring, const Holders& holders) {
    const auto [id, index] = ring.back();
    if (index == hops(id).size()) return closesAtReceiver(ring, holders);
    const TilePort input = hops(id)[index].input;
    for (const auto& [sharer, at] : hopsIn(input.at)) {
      const Hop& shared = hops(sharer)[at];
      if (shared.input != input || (sharer != id && source(sharer) == source(id))) continue;
      if (sharer != id && closesFrom(ring, {sharer, at + 1}, holders)) return true;
      for (const auto& [holder, held] : hopsIn(input.at)) {
        const Hop& taken = hops(holder)[held];
        if (taken.input == input || taken.arbiter != shared.arbiter ||
            source(holder) == source(sharer))
          continue;
        Holders more = holders;
        if (more.emplace(std::pair(input.at, *taken.arbiter), holder).first->second != holder)
          continue;
        if (closesFrom(ring, {holder, held + 1}, more)) return true;
      }
    }
    return false;
  }

  const StreamAnalysis& analysis_;
};

bool hasMulticast(const StreamAnalysis& analysis) {
  std::set<std::optional<int>> ids;
  return std::ranges::any_of(
      analysis.streams(), [&ids](const Stream& stream) { return !ids.insert(stream.id).second; });
}

TEST_CASE("blocking and hold cycles equal their definitions on random networks") {
  int withCycle = 0;
  int withoutCycle = 0;
  for (std::uint32_t seed = 0; seed != 2500; ++seed) {
    CAPTURE(seed);
    const Design design = oracle::randomNetwork(seed).design;
    const StreamAnalysis analysis(design);
    const PlainBlocking plain(analysis);
    for (const StreamId first : analysis.streams().ids()) {
      for (const StreamId second : analysis.streams().ids()) {
        REQUIRE(analysis.canBlock(first, second) == plain.canBlock(first, second));
      }
    }
    const std::vector<HoldCycle> cycles = analysis.holdCycles({.forcedWaits = true});
    for (const HoldCycle& cycle : cycles) REQUIRE_FALSE(analysis.findingFor(cycle).witness.empty());
    if (!analysis.sharedConflicts().empty()) REQUIRE_FALSE(cycles.empty());
    if (hasMulticast(analysis)) continue;
    REQUIRE(cycles.empty() == !PlainCycles(analysis).exist());
    ++(cycles.empty() ? withoutCycle : withCycle);
  }
  CHECK(withCycle >= 100);
  CHECK(withoutCycle >= 100);
}

}  // namespace
}  // namespace causalcheck::aie
