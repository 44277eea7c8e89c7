#include "oracles/timeline/interleavings.h"

#include <algorithm>
#include <set>

namespace causalcheck::test {
namespace {

using Op = QueueProgram::Op;
using Range = QueueProgram::Range;

struct Moment {
  std::uint32_t finished = 0;
  std::vector<std::uint64_t> values;
  std::vector<char> live;
  auto operator<=>(const Moment&) const = default;

  bool hasFinished(std::size_t op) const { return (finished >> op & 1U) != 0; }
};

/// The ops that run as one, and all that they do.
struct Work {
  std::uint32_t ops = 0;
  std::vector<std::pair<std::size_t, std::uint64_t>> signals;
  Op effects;
};

template <class T, class Predicate>
bool anyPair(const std::vector<T>& left, const std::vector<T>& right, Predicate holds) {
  return std::ranges::any_of(left, [&](const T& a) {
    return std::ranges::any_of(right, [&](const T& b) { return holds(a, b); });
  });
}

std::vector<std::size_t> usedBuffers(const Op& op) {
  std::vector<std::size_t> buffers;
  buffers.reserve(op.reads.size() + op.writes.size());
  for (const Range& range : op.reads) buffers.push_back(range.buffer);
  for (const Range& range : op.writes) buffers.push_back(range.buffer);
  return buffers;
}

class Explorer {
 public:
  Explorer(const QueueProgram& program, Outside outside)
      : program_(program), ops_(program.ops), outside_(outside) {}

  Behaviour run() {
    result_.finishedBy.assign(ops_.size(), ~0U);
    Moment start{.live = std::vector<char>(program_.buffers.size(), 1)};
    for (const auto& semaphore : program_.semaphores) start.values.push_back(semaphore.initial);
    for (const Op& op : ops_) {
      for (const std::size_t buffer : op.allocates) start.live[buffer] = 0;
    }
    std::set<Moment> seen{start};
    for (std::vector<Moment> open{start}; !open.empty();) {
      const Moment now = open.back();
      open.pop_back();
      for (const Moment& next : successorsOf(now)) {
        if (seen.insert(next).second) open.push_back(next);
      }
    }
    return result_;
  }

 private:
  std::vector<Moment> successorsOf(const Moment& now) {
    std::vector<Moment> next = raisedFromOutside(now);
    std::vector<Work> ready;
    for (std::size_t op = 0; op < ops_.size(); ++op) {
      const auto work = readyWork(now, op);
      if (!work || std::ranges::count(ready, work->ops, &Work::ops) > 0) continue;
      for (const Work& other : ready) {
        runTogether(work->effects, other.effects);
        runTogether(other.effects, work->effects);
      }
      ready.push_back(*work);
      next.push_back(finish(now, *work));
    }
    result_.hangs |= next.empty() && now.finished + 1 != 1U << ops_.size();
    return next;
  }

  /// The outside counts up as far as any wait, and if it takes turns stays below the signals to
  /// come.
  std::vector<Moment> raisedFromOutside(const Moment& now) const {
    std::vector<Moment> next;
    for (std::size_t semaphore = 0; semaphore < now.values.size(); ++semaphore) {
      bool wanted = false;
      bool allowed = program_.semaphores[semaphore].external;
      for (const Op& op : ops_) {
        const auto wait = op.waits.find(semaphore);
        const auto signal = op.signals.find(semaphore);
        wanted |= wait != op.waits.end() && wait->second > now.values[semaphore];
        allowed &= outside_ == Outside::RunsAhead || signal == op.signals.end() ||
                   signal->second != now.values[semaphore] + 1;
      }
      if (wanted && allowed) ++next.emplace_back(now).values[semaphore];
    }
    return next;
  }

  std::size_t roundOf(std::size_t op) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        ops_.begin(), ops_.begin() + static_cast<std::ptrdiff_t>(op), [&](const Op& other) {
          return other.queue == ops_[op].queue && other.collective == ops_[op].collective;
        }));
  }

  bool mayStart(const Moment& now, std::size_t index) const {
    const Op& op = ops_[index];
    for (std::size_t earlier = 0; earlier < index; ++earlier) {
      if (ops_[earlier].queue != op.queue || now.hasFinished(earlier)) continue;
      if (!program_.outOfOrder[op.queue]) return false;
      if (op.collective && ops_[earlier].collective == op.collective) return false;
    }
    return !now.hasFinished(index) && std::ranges::all_of(op.waits, [&](const auto& wait) {
      return now.values[wait.first] >= wait.second;
    });
  }

  std::optional<Work> readyWork(const Moment& now, std::size_t op) const {
    const auto collective = ops_[op].collective;
    const auto append = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
    };
    Work work;
    std::size_t present = 0;
    for (std::size_t member = 0; member < ops_.size(); ++member) {
      const Op& joined = ops_[member];
      if (member != op &&
          (!collective || joined.collective != collective || roundOf(member) != roundOf(op))) {
        continue;
      }
      if (!mayStart(now, member)) return std::nullopt;
      ++present;
      work.ops |= 1U << member;
      append(work.signals, joined.signals);
      append(work.effects.allocates, joined.allocates);
      append(work.effects.reads, joined.reads);
      append(work.effects.writes, joined.writes);
      append(work.effects.frees, joined.frees);
    }
    if (collective && present < program_.collectives[*collective].size()) return std::nullopt;
    return work;
  }

  bool shareMemory(std::size_t a, std::size_t b) const {
    return program_.overlap({a, 0, program_.buffers[a].bytes}, {b, 0, program_.buffers[b].bytes});
  }

  void runTogether(const Op& a, const Op& b) {
    const auto bytes = [&](const Range& x, const Range& y) { return program_.overlap(x, y); };
    const auto memory = [&](std::size_t x, std::size_t y) { return shareMemory(x, y); };
    result_.races |= anyPair(a.writes, b.writes, bytes) || anyPair(a.writes, b.reads, bytes);
    result_.misusesLifetime |= anyPair(a.allocates, b.allocates, memory) ||
                               anyPair(a.allocates, b.frees, memory) ||
                               anyPair(a.allocates, usedBuffers(b), std::equal_to{}) ||
                               anyPair(a.frees, usedBuffers(b), std::equal_to{});
  }

  void touchMemory(Moment& now, const Op& effects) {
    for (const std::size_t buffer : effects.allocates) {
      for (std::size_t other = 0; other < now.live.size(); ++other) {
        result_.misusesLifetime |= now.live[other] != 0 && shareMemory(buffer, other);
      }
      now.live[buffer] = 1;
    }
    for (const std::size_t buffer : usedBuffers(effects))
      result_.misusesLifetime |= now.live[buffer] == 0;
    for (const std::size_t buffer : effects.frees) {
      result_.misusesLifetime |= now.live[buffer] == 0;
      now.live[buffer] = 0;
    }
  }

  bool shareBytes(std::uint32_t members) const {
    const auto bytes = [&](const Range& x, const Range& y) { return program_.overlap(x, y); };
    for (std::size_t a = 0; a < ops_.size(); ++a) {
      for (std::size_t b = 0; b < ops_.size(); ++b) {
        if (a == b || (members >> a & members >> b & 1U) == 0) continue;
        if (anyPair(ops_[a].writes, ops_[b].writes, bytes) ||
            anyPair(ops_[a].writes, ops_[b].reads, bytes))
          return true;
      }
    }
    return false;
  }

  Moment finish(Moment now, Work work) {
    touchMemory(now, work.effects);
    result_.membersShareBytes |= shareBytes(work.ops);
    // The members of a collective signal in any order, so also the higher value first.
    std::ranges::sort(work.signals, std::greater{});
    for (const auto& [semaphore, value] : work.signals) {
      const bool excused =
          outside_ == Outside::RunsAhead && program_.semaphores[semaphore].external;
      result_.signalFails |= !excused && value <= now.values[semaphore];
      now.values[semaphore] = std::max(now.values[semaphore], value);
    }
    now.finished |= work.ops;
    for (std::size_t op = 0; op < ops_.size(); ++op) {
      if ((work.ops >> op & 1U) != 0) result_.finishedBy[op] &= now.finished;
    }
    return now;
  }

  const QueueProgram& program_;
  const std::vector<Op>& ops_;
  Outside outside_;
  Behaviour result_;
};

}  // namespace

Behaviour tryEveryInterleaving(const QueueProgram& program, Outside outside) {
  return Explorer(program, outside).run();
}

}  // namespace causalcheck::test
