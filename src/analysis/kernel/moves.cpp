#include "causalcheck/analysis/kernel/moves.h"

#include <algorithm>
#include <vector>

namespace causalcheck::kernel {
namespace {

/// Any two ops outweigh any one, so an op that passes two others is always the one that moved.
std::uint32_t inertiaOf(const Op& op) {
  if (op.isControl()) return 6;
  return op.kind == OpKind::Store ? 5 : 4;
}

/// Finds the heaviest ascending subsequence of each stretch, with a Fenwick tree of prefix maxima.
class StayerSearch {
 public:
  explicit StayerSearch(const Kernel& kernel) : kernel_(&kernel) {}

  /// `stretch` must be a permutation of the ops that were written from position `first` on.
  void mark(std::span<const OpId> stretch, std::size_t first, IdVector<OpId, Move>& moves) {
    tree_.assign(stretch.size() + 1, {});
    previous_.resize(stretch.size() + 1);
    for (const OpId op : stretch) {
      const auto slot = static_cast<std::uint32_t>(op.index() - first + 1);
      const Run before = heaviestUpTo(slot);
      previous_[slot] = before.lastSlot;
      const Run run{before.weight + inertiaOf(kernel_->ops[op]), slot};
      for (std::size_t at = slot; at < tree_.size() && tree_[at] < run; at += at & -at) {
        tree_[at] = run;
      }
    }
    for (std::size_t slot = heaviestUpTo(stretch.size()).lastSlot; slot != 0;) {
      moves[OpId(first + slot - 1)] = Move::Stayed;
      slot = previous_[slot];
    }
  }

 private:
  /// Slots count from 1, as the tree needs; the empty run ends in slot 0.
  struct Run {
    std::uint32_t weight = 0;
    std::uint32_t lastSlot = 0;
    bool operator<(const Run& other) const { return weight < other.weight; }
  };

  Run heaviestUpTo(std::size_t slot) const {
    Run heaviest;
    for (; slot != 0; slot &= slot - 1) heaviest = std::max(heaviest, tree_[slot]);
    return heaviest;
  }

  const Kernel* kernel_;
  std::vector<Run> tree_;
  std::vector<std::uint32_t> previous_;
};

}  // namespace

IdVector<OpId, Move> movesIn(const Kernel& kernel, const Order& order) {
  IdVector<OpId, Move> moves(order.size(), Move::Up);
  StayerSearch search(kernel);
  // No op crosses a point that has only earlier ops before it, so each stretch is solved alone.
  std::size_t first = 0;
  OpId latest;
  for (std::size_t at = 0; at < order.size(); ++at) {
    latest = std::max(latest, order[at]);
    if (latest.index() != at) continue;
    search.mark(std::span(order).subspan(first, at + 1 - first), first, moves);
    first = at + 1;
  }
  OpId lastStayer;
  for (const OpId op : order) {
    if (moves[op] == Move::Stayed) {
      lastStayer = op;
    } else if (op < lastStayer) {
      moves[op] = Move::Down;
    }
  }
  return moves;
}

}  // namespace causalcheck::kernel
