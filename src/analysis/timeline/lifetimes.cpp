#include "analysis/timeline/lifetimes.h"

#include <algorithm>
#include <utility>

namespace causalcheck::timeline {
namespace {

std::vector<AccessId> takeAccesses(std::map<BufferId, std::vector<AccessId>>& pending,
                                   BufferId buffer) {
  auto node = pending.extract(buffer);
  return node ? std::move(node.mapped()) : std::vector<AccessId>();
}

causal::ByteRange placeOf(const Buffer& buffer) {
  return {buffer.offset, buffer.offset + buffer.size()};
}

}  // namespace

Occupancy::Occupancy(const Timeline& timeline) : timeline_(&timeline) {
  for (const BufferId id : timeline.buffers.ids()) {
    if (timeline.buffers[id].memory) starts_.emplace_back(addressIn(id, 0), id);
  }
  std::ranges::sort(starts_);
  furthest_.resize(2 * starts_.size());
}

Occupancy::Address Occupancy::addressIn(BufferId id, std::uint64_t offset) const {
  const Buffer& buffer = timeline_->buffers[id];
  return {buffer.memory.value_or(MemoryId()).index(), buffer.offset + offset};
}

void Occupancy::set(BufferId id, bool isLive) {
  const Buffer& buffer = timeline_->buffers[id];
  if (!buffer.memory || buffer.size() == 0) return;
  const auto place = std::ranges::lower_bound(starts_, std::pair(addressIn(id, 0), id));
  std::size_t node = starts_.size() + static_cast<std::size_t>(place - starts_.begin());
  furthest_[node] = isLive ? Reach{addressIn(id, buffer.size()), id} : Reach{};
  for (node /= 2; node > 0; node /= 2) {
    const Reach further = std::max(furthest_[2 * node], furthest_[2 * node + 1]);
    if (std::exchange(furthest_[node], further) == further) break;
  }
}

std::optional<BufferId> Occupancy::overlapping(BufferId id) const {
  const Address begin = addressIn(id, 0);
  const Address end = addressIn(id, timeline_->buffers[id].size());
  const auto startingBefore = std::ranges::lower_bound(starts_, std::pair(end, BufferId()));
  Reach furthest{};
  std::size_t first = starts_.size();
  std::size_t last = first + static_cast<std::size_t>(startingBefore - starts_.begin());
  for (; first < last; first /= 2, last /= 2) {
    if (first % 2 == 1) furthest = std::max(furthest, furthest_[first++]);
    if (last % 2 == 1) furthest = std::max(furthest, furthest_[--last]);
  }
  return begin < end && furthest.end > begin ? std::optional(furthest.buffer) : std::nullopt;
}

Lifetimes::Lifetimes(Ordering& ordering, HazardLog& log, UsesBeforeFree& claimedUses)
    : ordering_(ordering),
      timeline_(ordering.timeline()),
      log_(log),
      claimedUses_(claimedUses),
      states_(timeline_.buffers.size()),
      occupancy_(timeline_) {
  bool anyChange = false;
  for (const Access& access : timeline_.accesses) {
    if (access.touchesData()) continue;
    State& state = states_[access.buffer];
    (access.action == Action::Free ? state.freedByOps : state.allocatedByOps) = true;
    state.live = !state.allocatedByOps;
    anyChange = true;
  }
  if (!anyChange) return;
  uses_.resize(states_.size());
  for (const BufferId buffer : states_.ids()) {
    if (states_[buffer].live) occupancy_.set(buffer, true);
  }
  for (const Claim& claim : timeline_.claims) {
    if (claim.kind == Claim::Kind::Death) claimedUses_.try_emplace(claim.free);
  }
  expectHandovers();
}

// Only buffers that exist from the start can be freed over each other, which cuts a memory finely.
void Lifetimes::expectHandovers() {
  std::map<MemoryId, std::vector<causal::ByteRange>> ranges;
  for (const BufferId id : states_.ids()) {
    const auto memory = timeline_.buffers[id].memory;
    if (memory && states_[id].live && states_[id].freedByOps) ranges.try_emplace(*memory);
  }
  if (ranges.empty()) return;
  for (const Access& access : timeline_.accesses) {
    const Buffer& buffer = timeline_.buffers[access.buffer];
    if (access.touchesData() || !buffer.memory) continue;
    const auto entry = ranges.find(*buffer.memory);
    if (entry != ranges.end()) entry->second.push_back(placeOf(buffer));
  }
  for (const auto& [memory, expected] : ranges) handovers_.expect(memory.index(), expected);
}

bool Lifetimes::isOrdered(AccessId before, AccessId after) {
  const Precedence& precedence = ordering_.precedence();
  return ordering_.reaches(precedence.eventOf(before), precedence.eventOf(after));
}

std::optional<std::uint32_t> Lifetimes::follow(AccessId id, const causal::Viewpoint& view) {
  const Access& access = timeline_.accesses[id];
  const State& state = states_[access.buffer];
  if (access.action == Action::Allocate) {
    allocate(id, view);
    return std::nullopt;
  }
  if (!state.live) {
    strays_[access.buffer].push_back(id);
    return std::nullopt;
  }
  if (state.allocation && !isOrdered(*state.allocation, id)) {
    log_.add(Hazard::Kind::UseBeforeAllocation, *state.allocation, id);
  }
  if (access.action == Action::Free) {
    free(id, view);
    return std::nullopt;
  }
  if (state.freedByOps) uses_[access.buffer].push_back(id);
  return state.life;
}

std::span<const causal::Access> Lifetimes::recordHandover(AccessId id,
                                                          const causal::Viewpoint& view) {
  const Access& access = timeline_.accesses[id];
  const Buffer& buffer = timeline_.buffers[access.buffer];
  const bool frees = access.action == Action::Free;
  occupancy_.set(access.buffer, !frees);
  if (!buffer.memory) return {};
  return handovers_.record(buffer.memory->index(),
                           {.bytes = placeOf(buffer),
                            .kind = frees ? causal::AccessKind::Read : causal::AccessKind::Write,
                            .stamp = ordering_.stampOf(ordering_.precedence().eventOf(id)),
                            .site = id.index()},
                           view);
}

void Lifetimes::allocate(AccessId id, const causal::Viewpoint& view) {
  const BufferId buffer = timeline_.accesses[id].buffer;
  State& state = states_[buffer];
  if (state.live) {
    intruders_[buffer].push_back(id);
    return;
  }
  settleStrays(buffer, id);
  if (timeline_.buffers[buffer].memory) {
    if (const auto owner = occupancy_.overlapping(buffer)) intruders_[*owner].push_back(id);
  }
  if (state.free && !isOrdered(*state.free, id))
    log_.add(Hazard::Kind::UnsafeReuse, *state.free, id);
  for (const causal::Access& unordered : recordHandover(id, view)) {
    const AccessId free(unordered.site);
    if (timeline_.accesses[free].action == Action::Free && free != state.free)
      log_.add(Hazard::Kind::UnsafeReuse, free, id);
  }
  state.live = true;
  state.allocation = id;
  ++state.life;
}

void Lifetimes::free(AccessId id, const causal::Viewpoint& view) {
  const BufferId buffer = timeline_.accesses[id].buffer;
  std::vector<AccessId> uses = std::exchange(uses_[buffer], {});
  for (const AccessId use : uses) {
    if (!isOrdered(use, id)) log_.add(Hazard::Kind::UseAfterFree, use, id);
  }
  if (const auto claimed = claimedUses_.find(id); claimed != claimedUses_.end()) {
    claimed->second = std::move(uses);
  }
  for (const AccessId intruder : takeAccesses(intruders_, buffer)) {
    log_.add(Hazard::Kind::UnsafeReuse, id, intruder);
  }
  // A race here is with an allocation over this buffer, which has been reported.
  recordHandover(id, view);
  states_[buffer].live = false;
  states_[buffer].free = id;
}

void Lifetimes::settleStrays(BufferId buffer, std::optional<AccessId> nextAllocation) {
  const std::optional<AccessId> free = states_[buffer].free;
  for (const AccessId stray : takeAccesses(strays_, buffer)) {
    if (nextAllocation &&
        (!free || (isOrdered(*free, stray) && !isOrdered(stray, *nextAllocation)))) {
      log_.add(Hazard::Kind::UseBeforeAllocation, *nextAllocation, stray);
    } else if (free && timeline_.accesses[stray].action == Action::Free) {
      log_.add(Hazard::Kind::DoubleFree, *free, stray);
    } else if (free) {
      log_.add(Hazard::Kind::UseAfterFree, stray, *free);
    }
  }
}

void Lifetimes::finish() {
  while (!strays_.empty()) settleStrays(strays_.begin()->first, std::nullopt);
  for (const auto& [buffer, intruders] : intruders_) {
    for (const AccessId intruder : intruders) log_.addNeverFreed(buffer, intruder);
  }
}

}  // namespace causalcheck::timeline
