#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <unordered_map>

#include "oracles/kernel/oracles.h"

namespace causalcheck::kernel {
namespace {

/// 0 to 2 for the groups of the header, 3 for the body.
int groupOf(const Op& op) {
  if (op.kind == OpKind::Param) return op.form == Form::WritableParam ? 1 : 0;
  return op.form == Form::LocalStorage ? 2 : 3;
}

class AllPairs {
 public:
  explicit AllPairs(const Kernel& kernel) : kernel_(&kernel) {}

  std::vector<OpPair> build() && {
    std::vector<std::size_t> open;
    for (std::size_t at = 0; at < kernel_->ops.size(); ++at) {
      if (groupOf(op(at)) != 3) continue;
      body_.push_back(at);
      for (const OpId operand : kernel_->operandsOf(OpId(at))) {
        if (groupOf(kernel_->ops[operand]) == 3) edges_.emplace_back(operand.index(), at);
      }
      if (op(at).isAccess()) accesses_[kernel_->targetOf(OpId(at)).index()].push_back(at);
      if (op(at).isControl()) controls_.push_back(at);
      if (op(at).isOpener()) openers_.push_back(at);
      if (op(at).isCloser()) closers_.push_back(at);
      if (op(at).kind == OpKind::Barrier || op(at).kind == OpKind::Asm) fences_.push_back(at);
      if (op(at).kind == OpKind::Range) ranges_.push_back(at);
      if (op(at).kind == OpKind::Loop) open.push_back(at);
      if (op(at).kind == OpKind::EndLoop) {
        loops_.emplace_back(open.back(), at);
        open.pop_back();
      }
    }
    std::ranges::sort(ranges_, {}, [&](std::size_t at) {
      return std::pair(kernel_->details[OpId(at)].axis, at);
    });
    chain(ranges_);
    chain(controls_);
    for (const auto& [target, accesses] : accesses_) chain(accesses);
    for (const std::size_t at : body_) pin(at);
    return std::move(edges_);
  }

 private:
  const Op& op(std::size_t at) const { return kernel_->ops[OpId(at)]; }

  void chain(const std::vector<std::size_t>& ops) {
    for (std::size_t at = 1; at < ops.size(); ++at) edges_.emplace_back(ops[at - 1], ops[at]);
  }

  void between(const std::vector<std::size_t>& earlier, std::size_t at,
               const std::vector<std::size_t>& later) {
    for (const std::size_t other : earlier) {
      if (other < at) edges_.emplace_back(other, at);
    }
    for (const std::size_t other : later) {
      if (at < other) edges_.emplace_back(at, other);
    }
  }

  void pin(std::size_t at) {
    between(closers_, at, openers_);
    if (op(at).kind == OpKind::Storage) between(openers_, at, closers_);
    if (op(at).kind == OpKind::Store) between(controls_, at, controls_);
    if (op(at).kind != OpKind::Load) return;
    between(fences_, at, fences_);
    for (const OpPair& loop : loops_) {
      if (at < loop.first || loop.second < at) continue;
      const auto storesInLoop = [&](std::size_t other) {
        return loop.first < other && other < loop.second && op(other).kind == OpKind::Store;
      };
      if (kernel_->usesFifo(OpId(at)) ||
          std::ranges::any_of(accesses_[kernel_->targetOf(OpId(at)).index()], storesInLoop)) {
        edges_.emplace_back(loop.first, at);
        edges_.emplace_back(at, loop.second);
      }
    }
  }

  const Kernel* kernel_;
  std::vector<OpPair> edges_;
  std::vector<std::size_t> body_, controls_, openers_, closers_, fences_, ranges_;
  std::vector<OpPair> loops_;
  std::unordered_map<std::size_t, std::vector<std::size_t>> accesses_;
};

}  // namespace

std::vector<OpPair> allPairsEdges(const Kernel& kernel) { return AllPairs(kernel).build(); }

std::optional<Order> allPairsOrder(const Kernel& kernel) {
  const std::vector<OpPair> edges = allPairsEdges(kernel);
  std::vector<std::size_t> waitingFor(kernel.ops.size());
  std::vector<std::size_t> offsets(kernel.ops.size() + 2);
  for (const auto& [from, to] : edges) {
    ++waitingFor[to];
    ++offsets[from + 2];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<std::size_t> successors(edges.size());
  for (const auto& [from, to] : edges) successors[offsets[from + 1]++] = to;

  Order order;
  order.reserve(kernel.ops.size());
  std::priority_queue<OpPair, std::vector<OpPair>, std::greater<>> ready;
  for (const OpId op : kernel.ops.ids()) {
    if (groupOf(kernel.ops[op]) != 3) {
      order.push_back(op);
    } else if (waitingFor[op.index()] == 0) {
      ready.emplace(kernel.ops[op].operandCount, op.index());
    }
  }
  std::ranges::sort(order, {}, [&](OpId op) { return std::pair(groupOf(kernel.ops[op]), op); });
  while (!ready.empty()) {
    const std::size_t next = ready.top().second;
    ready.pop();
    order.emplace_back(next);
    for (std::size_t at = offsets[next]; at < offsets[next + 1]; ++at) {
      const std::size_t to = successors[at];
      if (--waitingFor[to] == 0) ready.emplace(kernel.ops[OpId(to)].operandCount, to);
    }
  }
  return order.size() == kernel.ops.size() ? std::optional(std::move(order)) : std::nullopt;
}

}  // namespace causalcheck::kernel
