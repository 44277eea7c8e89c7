#include "analysis/timeline/hazards.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "analysis/timeline/findings.h"
#include "analysis/timeline/lifetimes.h"
#include "causalcheck/causal/access_history.h"

namespace causalcheck::timeline {

bool HazardLog::cures(const Hazard& cure, const Hazard& hazard) {
  const Precedence& precedence = ordering_->precedence();
  return ordering_->reaches(precedence.eventOf(hazard.before), precedence.eventOf(cure.before)) &&
         ordering_->reaches(precedence.eventOf(cure.after), precedence.eventOf(hazard.after));
}

void HazardLog::add(Hazard::Kind kind, AccessId before, AccessId after, std::uint64_t count) {
  const Timeline& timeline = ordering_->timeline();
  const Precedence& precedence = ordering_->precedence();
  Hazard hazard{kind,
                before,
                after,
                timeline.accesses[before].buffer,
                ordering_->reaches(precedence.eventOf(after), precedence.eventOf(before)),
                count};
  pairs_ += count;
  const std::pair ops(timeline.accesses[before].op, timeline.accesses[after].op);
  const std::tuple key(kind, timeline.accesses[after].buffer, timeline.opOf(before).queue,
                       timeline.opOf(after).queue);
  if (const auto latest = latest_.find(key); latest != latest_.end()) {
    if (std::exchange(latest->second.ops, ops) == ops) return;
    Hazard& known = hazards_[latest->second.index];
    if (cures(known, hazard)) {
      known.count += count;
      return;
    }
    if (cures(hazard, known)) {
      hazard.count += known.count;
      known = hazard;
      return;
    }
  }
  latest_.insert_or_assign(key, Latest{hazards_.size(), ops});
  hazards_.push_back(std::move(hazard));
}

void HazardLog::addNeverFreed(BufferId owner, AccessId allocation) {
  hazards_.push_back({Hazard::Kind::NeverFreed, allocation, allocation, owner, true});
}

bool HazardLog::isFull() const {
  constexpr std::uint64_t kMostPairs = 1'000'000;
  return hazards_.size() > 2 * kMostFindingsPerRule ||
         pairs_ > kMostPairs + 2 * ordering_->timeline().accesses.size();
}

std::vector<Hazard> HazardLog::take() {
  const auto& accesses = ordering_->timeline().accesses;
  std::vector<Hazard> distinct;
  std::map<std::tuple<Hazard::Kind, OpId, OpId>, std::size_t> indexOf;
  for (Hazard& hazard : hazards_) {
    const auto [entry, isNew] = indexOf.try_emplace(
        {hazard.kind, accesses[hazard.before].op, accesses[hazard.after].op}, distinct.size());
    if (isNew) {
      distinct.push_back(std::move(hazard));
      continue;
    }
    Hazard& first = distinct[entry->second];
    first.count = std::max(first.count, hazard.count);
    first.alsoOn.push_back(accesses[hazard.after].buffer);
  }
  return distinct;
}

namespace {

/// Finds data races. Buffers that exist from the start may overlap in their memory. A buffer that
/// ops allocate is a space of its own, since `Lifetimes` orders it with the other owners.
class RaceFinder {
 public:
  RaceFinder(Ordering& ordering, const Lifetimes& lifetimes, HazardLog& log)
      : ordering_(ordering), timeline_(ordering.timeline()), log_(log) {
    places_.reserve(timeline_.buffers.size());
    const auto bufferCount = static_cast<std::uint32_t>(timeline_.buffers.size());
    for (const BufferId id : timeline_.buffers.ids()) {
      const Buffer& buffer = timeline_.buffers[id];
      places_.add(buffer.memory && !lifetimes.isAllocatedByOps(id)
                      ? Place{buffer.offset, buffer.size(), bufferCount + buffer.memory->index()}
                      : Place{0, buffer.size(), id.index()});
    }
    announceWideRanges(bufferCount + timeline_.memories.size());
  }

  /// `life` tells one allocation of a buffer from the next.
  void record(AccessId id, std::uint32_t life, causal::Stamp stamp, const causal::Viewpoint& view) {
    const Access& access = timeline_.accesses[id];
    const bool writes = access.action == Action::Write;
    const auto races =
        history_.record(places_[access.buffer].space,
                        {.bytes = bytesOf(access),
                         .kind = writes ? causal::AccessKind::Write : causal::AccessKind::Read,
                         .stamp = stamp,
                         .site = std::uint64_t{life} << 32U | id.index()},
                        view);
    if (races.empty()) return;
    std::vector<AccessId> earlier;
    for (const causal::Access& race : races) {
      if (race.site >> 32U == life) earlier.emplace_back(race.site);
    }
    logRaces(std::move(earlier), id);
  }

  /// Later accesses to a freed buffer are faults of its lifetime, so its history can go.
  void onFree(BufferId buffer) {
    const Place& place = places_[buffer];
    if (place.space == buffer.index() && !place.isAnnounced) history_.forget(place.space);
  }

 private:
  struct Place {
    std::uint64_t offset;
    std::uint64_t size;
    std::uint32_t space;
    bool isAnnounced = false;
  };

  causal::ByteRange bytesOf(const Access& access) const {
    const Place& place = places_[access.buffer];
    return {place.offset + std::min(access.bytes.begin, place.size),
            place.offset + std::min(access.bytes.end, place.size)};
  }

  /// Tells the history of the spaces in which a range may span many others.
  void announceWideRanges(std::size_t spaceCount) {
    constexpr std::uint64_t kFewPieces = 32;
    struct Grain {
      std::uint64_t step = 0;
      std::uint64_t longest = 0;
      bool isFine() const { return longest / kFewPieces > step; }
    };
    std::vector<Grain> grains(spaceCount);
    for (const Access& access : timeline_.accesses) {
      const causal::ByteRange bytes = bytesOf(access);
      Grain& grain = grains[places_[access.buffer].space];
      grain.longest = std::max(grain.longest, bytes.end - bytes.begin);
      for (const std::uint64_t edge : {bytes.begin, bytes.end}) {
        if (grain.step == 0 || edge % grain.step != 0) grain.step = std::gcd(grain.step, edge);
      }
    }
    if (std::ranges::none_of(grains, &Grain::isFine)) return;
    std::map<std::uint32_t, std::vector<causal::ByteRange>> ranges;
    for (const Access& access : timeline_.accesses) {
      Place& place = places_[access.buffer];
      place.isAnnounced = grains[place.space].isFine();
      if (place.isAnnounced) ranges[place.space].push_back(bytesOf(access));
    }
    for (const auto& [space, all] : ranges) history_.expect(space, all);
  }

  /// Writes to the same bytes from one queue have their own finding if they race each other, so
  /// only the last of them is named here.
  void logRaces(std::vector<AccessId> earlier, AccessId later) {
    const Precedence& precedence = ordering_.precedence();
    std::ranges::sort(earlier, std::greater{}, [&](AccessId id) {
      return std::tuple(timeline_.opOf(id).queue, precedence.rank(precedence.eventOf(id)), id);
    });
    for (auto named = earlier.begin(); named != earlier.end();) {
      const Access& last = timeline_.accesses[*named];
      const auto next = std::find_if(named + 1, earlier.end(), [&](AccessId id) {
        const Access& access = timeline_.accesses[id];
        return last.action != Action::Write || access.action != Action::Write ||
               timeline_.opOf(id).queue != timeline_.opOf(*named).queue ||
               bytesOf(access).intersection(bytesOf(last)).empty();
      });
      log_.add(Hazard::Kind::Race, *named, later, static_cast<std::uint64_t>(next - named));
      named = next;
    }
  }

  Ordering& ordering_;
  const Timeline& timeline_;
  HazardLog& log_;
  IdVector<BufferId, Place> places_;
  causal::AccessHistory history_;
};

/// Allocations first and frees last, also across the ops of a collective.
void collectAccesses(const Precedence& precedence, Event event, std::vector<AccessId>& accesses) {
  const Timeline& timeline = precedence.timeline();
  accesses.clear();
  for (const OpId op : precedence.opsOf(event)) {
    for (const AccessId access : timeline.ops[op].accesses) accesses.push_back(access);
  }
  if (precedence.opsOf(event).size() == 1) return;
  std::ranges::stable_sort(accesses, {}, [&](AccessId id) { return timeline.accesses[id].action; });
}

}  // namespace

MemoryFaults findMemoryFaults(Ordering& ordering) {
  MemoryFaults faults;
  HazardLog log(ordering);
  Lifetimes lifetimes(ordering, log, faults.uses);
  RaceFinder races(ordering, lifetimes, log);
  std::vector<AccessId> accesses;
  try {
    for (const Event event : ordering.precedence().order()) {
      if (log.isFull()) throw BudgetSpent("there are too many faults to look for more");
      collectAccesses(ordering.precedence(), event, accesses);
      const causal::Viewpoint view = ordering.viewpointOf(event);
      for (const AccessId access : accesses) {
        if (const auto life = lifetimes.follow(access, view)) {
          races.record(access, *life, ordering.stampOf(event), view);
        } else if (const Access& change = ordering.timeline().accesses[access];
                   change.action == Action::Free) {
          races.onFree(change.buffer);
        }
      }
    }
    lifetimes.finish();
  } catch (const BudgetSpent& spent) {
    faults.stopped = spent.what();
  }
  faults.hazards = log.take();
  return faults;
}

}  // namespace causalcheck::timeline
