#include "causal/access_set.h"

#include <algorithm>
#include <array>
#include <bit>

namespace causalcheck::causal {
namespace {

constexpr Agent kLanes = 32;

bool writes(const Access& access) { return access.kind == AccessKind::Write; }

/// Of the kinds Read and Write, as indices, the first that conflicts with the access.
std::size_t firstConflictingKind(const Access& access) { return writes(access) ? 0 : 1; }

bool arePeers(const Access& a, const Access& b) {
  return a.peers != 0 && a.peers == b.peers && a.bytes == b.bytes;
}

/// True if all that conflicts with `earlier` conflicts with `later` too, on bytes that both touch.
bool standsInFor(const Access& later, const Access& earlier) {
  return (writes(later) || !writes(earlier)) && (later.peers == 0 || arePeers(later, earlier)) &&
         (!later.guessed || earlier.guessed);
}

template <class Predicate>
std::uint32_t lanesWhere(Stamp first, std::uint32_t lanes, Predicate holds) {
  std::uint32_t result = 0;
  for (; lanes != 0; lanes &= lanes - 1) {
    const auto lane = static_cast<Agent>(std::countr_zero(lanes));
    if (holds(Stamp{first.agent + lane, first.epoch})) result |= 1U << lane;
  }
  return result;
}

}  // namespace

/// Both arrays are indexed by `AccessKind`.
struct AccessSet::Settled {
  std::array<AccessSet, 2> sets;
  std::array<Stamp, 2> knownBy;
};

AccessSet::AccessSet() = default;
AccessSet::AccessSet(const AccessSet& other)  // NOLINT(misc-no-recursion): settled sets have none
    : entries_(other.entries_),
      writeCount_(other.writeCount_),
      compactAt_(other.compactAt_),
      settled_(other.settled_ ? std::make_unique<Settled>(*other.settled_) : nullptr) {}
AccessSet::AccessSet(AccessSet&& other) noexcept = default;
AccessSet::~AccessSet() = default;

void AccessSet::check(const Visit& visit, Overlap overlap) {
  constexpr std::size_t kWorthSettling = 8;
  const std::size_t racesBefore = visit.races.size();
  checkEach(visit, overlap);
  if (settled_) checkSettled(visit, overlap);
  const bool knowsAll = visit.races.size() == racesBefore && visit.access.peers == 0;
  if (knowsAll && visit.view.source && conflicting(visit.access).size() > kWorthSettling) {
    settle(visit, *visit.view.source);
  }
}

std::span<AccessSet::Entry> AccessSet::conflicting(const Access& access) {
  return std::span(entries_).first(writes(access) ? entries_.size() : writeCount_);
}

void AccessSet::checkSettled(const Visit& visit, Overlap overlap) {
  const Access& access = visit.access;
  const bool replacesAll =
      overlap == Overlap::Whole && standsInFor(access, {.kind = AccessKind::Write});
  for (std::size_t kind = firstConflictingKind(access); kind < 2; ++kind) {
    AccessSet& set = settled_->sets.at(kind);
    Stamp& knownBy = settled_->knownBy.at(kind);
    if (set.entries_.empty() || (!replacesAll && visit.view.knows(knownBy))) continue;
    const std::size_t racesBefore = visit.races.size();
    set.checkEach(visit, overlap);
    if (visit.races.size() == racesBefore && access.peers == 0) {
      knownBy = visit.view.source.value_or(knownBy);
    }
  }
  if (std::ranges::all_of(settled_->sets, &AccessSet::empty)) settled_.reset();
}

void AccessSet::settle(const Visit& visit, Stamp source) {
  if (!settled_) settled_ = std::make_unique<Settled>();
  for (Entry& entry : conflicting(visit.access)) {
    if (entry.lanes != 1 || entry.access.stamp == visit.access.stamp) continue;
    const auto kind = static_cast<std::size_t>(entry.access.kind);
    AccessSet& set = settled_->sets.at(kind);
    set.entries_.push_back(entry);
    set.writeCount_ += writes(entry.access) ? 1U : 0U;
    settled_->knownBy.at(kind) = source;
    entry.lanes = 0;
  }
  dropEmptyEntries();
}

void AccessSet::checkEach(const Visit& visit, Overlap overlap) {
  const bool mayDrop = overlap == Overlap::Whole;
  bool emptied = false;
  for (Entry& entry : conflicting(visit.access)) {
    if (arePeers(entry.access, visit.access)) continue;
    const std::uint32_t racing = lanesWhere(entry.access.stamp, entry.lanes,
                                            [&](Stamp stamp) { return !visit.view.knows(stamp); });
    if (mayDrop && standsInFor(visit.access, entry.access)) entry.lanes = racing;
    if (racing != 0) {
      const auto lane = static_cast<Agent>(std::countr_zero(racing));
      visit.races.emplace_back(entry.access).stamp.agent += lane;
      if (mayDrop && visit.forgetsRaces) entry.lanes &= ~racing;
    }
    emptied |= entry.lanes == 0;
  }
  if (emptied) dropEmptyEntries();
}

bool AccessSet::absorbs(Entry& entry, const Visit& visit) {
  const Access& access = visit.access;
  const Agent lane = access.stamp.agent - entry.access.stamp.agent;
  Access alike = access;
  alike.stamp.agent = entry.access.stamp.agent;
  if (lane < kLanes && alike == entry.access) {
    entry.lanes |= 1U << lane;
    return true;
  }
  if (entry.lanes != 1 || !standsInFor(access, entry.access)) return false;
  if (!visit.view.knowsAtOnce(entry.access.stamp)) return false;
  entry.access = access;
  return true;
}

void AccessSet::add(const Visit& visit) {
  const bool isWrite = writes(visit.access);
  const std::size_t first = isWrite ? 0 : writeCount_;
  const std::size_t last = isWrite ? writeCount_ : entries_.size();
  if (last > first && absorbs(entries_[last - 1], visit)) return;
  if (entries_.size() >= compactAt_) compact(visit);
  entries_.push_back({visit.access, 1});
  if (isWrite) std::swap(entries_[writeCount_++], entries_.back());
}

void AccessSet::compact(const Visit& visit) {
  std::vector<std::uint32_t>& newest = visit.newestOfAgent;
  for (std::size_t at = entries_.size(); at-- > 0;) {
    Entry& entry = entries_[at];
    const Access& access = entry.access;
    if (standsInFor(visit.access, access)) {
      entry.lanes = lanesWhere(access.stamp, entry.lanes,
                               [&](Stamp stamp) { return !visit.view.knowsAtOnce(stamp); });
    }
    newest.resize(std::max<std::size_t>(newest.size(), std::size_t{access.stamp.agent} + kLanes));
    entry.lanes = lanesWhere(access.stamp, entry.lanes, [&](Stamp stamp) {
      if (const std::uint32_t numberPlusOne = newest[stamp.agent]; numberPlusOne != 0) {
        const Access& later = entries_[numberPlusOne - 1].access;
        if (later.stamp.epoch >= stamp.epoch && standsInFor(later, access)) return false;
      }
      newest[stamp.agent] = static_cast<std::uint32_t>(at + 1);
      return true;
    });
  }
  for (const Entry& entry : entries_) {
    std::fill_n(newest.begin() + entry.access.stamp.agent, std::bit_width(entry.lanes), 0);
  }
  dropEmptyEntries();
}

void AccessSet::dropEmptyEntries() {
  std::erase_if(entries_, [](const Entry& entry) { return entry.lanes == 0; });
  const auto firstRead = std::ranges::partition_point(
      entries_, [](const Entry& entry) { return writes(entry.access); });
  writeCount_ = static_cast<std::uint32_t>(firstRead - entries_.begin());
  // Waiting until the set has doubled keeps the cost per access constant.
  compactAt_ = std::max(kFirstCompaction, static_cast<std::uint32_t>(2 * entries_.size()));
}

}  // namespace causalcheck::causal
