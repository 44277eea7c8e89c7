#include "causalcheck/causal/access_history.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "causal/access_set.h"
#include "causal/range_tree.h"

namespace causalcheck::causal {

/// Cuts each buffer into runs of bytes that have the same accesses.
class AccessHistory::Store {
 public:
  explicit Store(AfterRace afterRace) : afterRace_(afterRace) {}
  Store(const Store& other)
      : afterRace_(other.afterRace_),
        buffers_(other.buffers_),
        trees_(other.trees_),
        shortcuts_(other.shortcuts_.size()),
        runCount_(other.runCount_) {}
  Store& operator=(const Store&) = delete;

  std::span<const Access> record(std::uint32_t buffer, const Access& access,
                                 const Viewpoint& view) {
    races_.clear();
    if (access.bytes.empty()) return {};
    const Visit visit{access, view, afterRace_ == AfterRace::Forget, races_, newestOfAgent_};
    Run* run = shortcut(buffer, access.bytes.begin);
    if (run != nullptr && run->buffer == buffer && run->bytes == access.bytes) {
      run->accesses.check(visit);
      run->accesses.add(visit);
    } else if (const auto tree = trees_.find(buffer); tree != trees_.end()) {
      tree->second.record(visit);
      dropRepeatedRaces();
    } else {
      recordAcrossRuns(buffer, visit);
    }
    return races_;
  }

  void expect(std::uint32_t buffer, std::span<const ByteRange> ranges) {
    if (auto tree = RangeTree::ifCheaper(ranges)) trees_.emplace(buffer, std::move(*tree));
  }

  void forget(std::uint32_t buffer) {
    trees_.erase(buffer);
    if (buffer >= buffers_.size()) return;
    for (Runs& runs = buffers_[buffer]; !runs.empty();) eraseRun(runs, runs.begin());
  }

  AfterRace afterRace() const { return afterRace_; }

 private:
  struct Run {
    std::uint32_t buffer;
    ByteRange bytes;
    AccessSet accesses;
  };
  /// Disjoint runs by their first byte. Bytes that were never touched have none.
  using Runs = std::map<std::uint64_t, Run>;
  /// Below this many, runs are left apart, since the accesses that cut them are likely to return.
  static constexpr std::size_t kRunsWorthMerging = 16;

  Run*& shortcut(std::uint32_t buffer, std::uint64_t begin) {
    // Neighbouring words get neighbouring slots, as a warp touches them together.
    const std::uint64_t slot = (begin >> 1U) + (begin >> 17U) + (begin >> 33U) + buffer * 40503ULL;
    return shortcuts_[slot & (shortcuts_.size() - 1)];
  }

  Runs::iterator insertRun(Runs& runs, Runs::iterator before, Run run) {
    if (++runCount_ * 4 > shortcuts_.size()) shortcuts_.assign(shortcuts_.size() * 4, nullptr);
    return runs.emplace_hint(before, run.bytes.begin, std::move(run));
  }

  Runs::iterator eraseRun(Runs& runs, Runs::iterator at) {
    shortcut(at->second.buffer, at->first) = nullptr;
    --runCount_;
    return runs.erase(at);
  }

  /// Cuts the run that straddles `position`, and returns the first run from there on.
  Runs::iterator cutAt(Runs& runs, std::uint64_t position) {
    const auto next = runs.lower_bound(position);
    if (next == runs.begin()) return next;
    Run& head = std::prev(next)->second;
    if (head.bytes.end <= position) return next;
    Run tail = head;
    head.bytes.end = tail.bytes.begin = position;
    return insertRun(runs, next, std::move(tail));
  }

  void recordAcrossRuns(std::uint32_t buffer, const Visit& visit) {
    if (buffer >= buffers_.size()) buffers_.resize(std::size_t{buffer} + 1);
    Runs& runs = buffers_[buffer];
    const ByteRange bytes = visit.access.bytes;
    const auto last = cutAt(runs, bytes.end);
    auto at = cutAt(runs, bytes.begin);
    std::size_t visited = 0;
    for (auto run = at; run != last; ++run, ++visited) run->second.accesses.check(visit);
    for (std::uint64_t position = bytes.begin; position < bytes.end; ++at) {
      while (visited >= kRunsWorthMerging && at != last && at->second.accesses.empty()) {
        at = eraseRun(runs, at);
      }
      if (at == last || at->first > position) {
        at = insertRun(runs, at, {buffer, {position, at == last ? bytes.end : at->first}, {}});
      }
      at->second.accesses.add(visit);
      shortcut(buffer, position) = &at->second;
      position = at->second.bytes.end;
    }
    if (visited > 1) dropRepeatedRaces();
  }

  void dropRepeatedRaces() {
    std::ranges::sort(races_, {}, [](const Access& access) {
      return std::tuple(access.stamp.agent, access.stamp.epoch, access.site, access.bytes.begin,
                        access.bytes.end, access.kind, access.peers, access.guessed);
    });
    races_.erase(std::ranges::unique(races_).begin(), races_.end());
  }

  AfterRace afterRace_;
  std::vector<Runs> buffers_;
  /// The buffers that are kept as a tree instead.
  std::map<std::uint32_t, RangeTree> trees_;
  /// A direct-mapped cache of runs, so that an access which fits a run exactly needs no search.
  std::vector<Run*> shortcuts_ = std::vector<Run*>(64);
  std::size_t runCount_ = 0;
  std::vector<Access> races_;
  std::vector<std::uint32_t> newestOfAgent_;
};

AccessHistory::AccessHistory(AfterRace afterRace) : store_(std::make_unique<Store>(afterRace)) {}
AccessHistory::AccessHistory(const AccessHistory& other)
    : store_(std::make_unique<Store>(*other.store_)) {}
AccessHistory::AccessHistory(AccessHistory&& other) noexcept = default;
AccessHistory& AccessHistory::operator=(const AccessHistory& other) {
  if (this != &other) store_ = std::make_unique<Store>(*other.store_);
  return *this;
}
AccessHistory& AccessHistory::operator=(AccessHistory&& other) noexcept = default;
AccessHistory::~AccessHistory() = default;

std::span<const Access> AccessHistory::record(std::uint32_t buffer, const Access& access,
                                              const Viewpoint& view) {
  return store_->record(buffer, access, view);
}

void AccessHistory::expect(std::uint32_t buffer, std::span<const ByteRange> ranges) {
  store_->expect(buffer, ranges);
}

void AccessHistory::forget(std::uint32_t buffer) { store_->forget(buffer); }

void AccessHistory::clear() { store_ = std::make_unique<Store>(store_->afterRace()); }

}  // namespace causalcheck::causal
