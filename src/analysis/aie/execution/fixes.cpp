#include "analysis/aie/execution/fixes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "causalcheck/analysis/aie/lowering.h"

namespace causalcheck::aie::engine {
namespace {

/// A tile has no descriptors or lock values for more.
constexpr int kMostExtraObjects = 46;
constexpr int kMostTrials = 160;
constexpr int kMostMoves = 24;

bool startsTask(const Op& op) {
  return op.as<op::QueueTask>() != nullptr || op.as<op::StartTask>() != nullptr;
}

/// The amsels that have to stay on one arbiter with those of `first`, since they share outputs.
std::set<Amsel> tiedTo(const Switchbox& box, const MasterSet& first) {
  std::set<Amsel> tied(first.amsels.begin(), first.amsels.end());
  for (std::size_t before = 0; before != tied.size();) {
    before = tied.size();
    for (const MasterSet& set : box.masterSets) {
      if (std::ranges::any_of(set.amsels, [&](Amsel amsel) { return tied.contains(amsel); })) {
        tied.insert(set.amsels.begin(), set.amsels.end());
      }
    }
  }
  return tied;
}

void forEachAmsel(Switchbox& box, const std::function<void(Amsel&)>& visit) {
  for (MasterSet& set : box.masterSets) std::ranges::for_each(set.amsels, visit);
  for (PacketRules& rules : box.packetRules) {
    for (PacketRule& rule : rules.rules) visit(rule.amsel);
  }
}

class FixFinder {
 public:
  FixFinder(const Design& design, const Design& lowered, const CureTest& cures)
      : design_(design), lowered_(lowered), cures_(cures) {}

  std::optional<Fix> find(const Suspects& suspects) {
    std::for_each(suspects.silentTasks.rbegin(), suspects.silentTasks.rend(),
                  [this](Span task) { addToken(task); });
    if (suspects.earlyWait) reorder(*suspects.earlyWait);
    for (const Suspects::Arbiter& arbiter : suspects.arbiters) splitArbiter(arbiter);
    for (int extra = 1; extra <= kMostExtraObjects; ++extra) {
      for (const Suspects::Pool& pool : suspects.pools) deepen(pool, extra);
      deepenBothEnds(suspects, extra);
    }
    return fix_;
  }

 private:
  bool isOver() const { return fix_ || trials_ >= kMostTrials; }

  void test(const Design& changed, Fix fix, bool movesHostOps = false) {
    ++trials_;
    if (cures_(changed, movesHostOps)) fix_ = std::move(fix);
  }

  void addToken(Span span) {
    if (isOver() || trials_ >= kMostMoves) return;
    Design changed = design_;
    for (Sequence& sequence : changed.sequences) {
      for (Chain& task : sequence.program.tasks) task.issuesToken |= task.span == span;
    }
    test(changed, {"give this transfer `issue_token = true`", span});
  }

  void reorder(Span wait) {
    for (std::size_t sequence = 0; sequence != design_.sequences.size(); ++sequence) {
      const Program& program = design_.sequences[sequence].program;
      for (const BodyId id : program.bodies.ids()) {
        const Body& body = program.bodies[id];
        const auto first = std::ranges::find(body, wait, &Op::span);
        int moves = 0;
        for (auto start = first; start != body.end() && !isOver() && moves != kMostMoves; ++start) {
          if (start->span == wait || !startsTask(*start)) continue;
          ++moves;
          Design changed = design_;
          const bool isPush = std::ranges::any_of(
              body, [&](const Op& op) { return op.span == wait && startsTask(op); });
          Body& ops = changed.sequences[sequence].program.bodies[id];
          const auto from = ops.begin() + (first - body.begin());
          const auto to = ops.begin() + (start - body.begin()) + 1;
          std::stable_partition(from, to, [&](const Op& op) {
            return isPush ? belongsTo(op, *start) : op.span != wait;
          });
          test(changed,
               {isPush ? "start this transfer before the queue fills up"
                       : "move the wait to just after this transfer is started",
                start->span},
               true);
        }
      }
    }
  }

  static bool belongsTo(const Op& op, const Op& start) {
    const auto* configure = op.as<op::ConfigureTask>();
    const auto* task = start.as<op::StartTask>();
    return op.span == start.span || (configure != nullptr && task != nullptr &&
                                     task->handle.variable() == configure->handle);
  }

  void splitArbiter(const Suspects::Arbiter& arbiter) {
    for (std::size_t index = 0; index != design_.switchboxes.size(); ++index) {
      Switchbox box = design_.switchboxes[index];
      if (design_.tiles[box.tile].at != arbiter.tile) continue;
      std::set<int> used;
      forEachAmsel(box, [&](Amsel& amsel) { used.insert(amsel.arbiter); });
      int spare = 0;
      while (used.contains(spare)) ++spare;
      for (const MasterSet& set : box.masterSets) {
        if (isOver() || spare == kArbiters) return;
        if (set.amsels.empty() || set.amsels.front().arbiter != arbiter.number) continue;
        const std::set<Amsel> moved = tiedTo(box, set);
        Design changed = design_;
        forEachAmsel(changed.switchboxes[index], [&](Amsel& amsel) {
          if (moved.contains(amsel)) amsel.arbiter = spare;
        });
        test(changed,
             {fmt::format("move the packets for {} of tile {} from arbiter {} to arbiter {}",
                          describe(set.destination), describe(arbiter.tile), arbiter.number, spare),
              set.span});
      }
    }
  }

  void deepen(const Suspects::Pool& pool, int extra) {
    const auto found = std::ranges::find(design_.fifos, pool.fifo, &Fifo::name);
    if (isOver() || found == design_.fifos.end()) return;
    const FifoId id(found - design_.fifos.begin());
    const Fifo& built = lowered_.fifos[id];
    const Fifo& declared = design_.fifos[id];
    if (built.usesDma) {
      // A single number is only a hint to the compiler, so the depth of each end is spelled out.
      std::vector<int> depths;
      for (std::size_t at = 0; at != built.poolDepths.size(); ++at) {
        const Fifo::End& end = at == 0 ? declared.producer : declared.consumers[at - 1];
        const int depth = built.poolDepths[at] != 0 ? built.poolDepths[at] : declared.depth;
        depths.push_back(depth + (design_.tiles[end.tile].at == pool.tile ? extra : 0));
      }
      listDepths(id, depths);
    } else {
      Design changed = design_;
      Fifo& fifo = changed.fifos[id];
      fifo.depth = built.poolDepths.front() + extra;
      fifo.producer.depth = fifo.consumers.front().depth = std::nullopt;
      test(changed, {fmt::format("give `{}` a depth of {}", fifo.name, fifo.depth), fifo.span});
    }
  }

  /// Equal depths help whether or not the placer lets the two ends share memory.
  void deepenBothEnds(const Suspects& suspects, int extra) {
    for (const FifoId id : unplaced_) {
      const Fifo& built = lowered_.fifos[id];
      if (isOver() || std::ranges::count(suspects.pools, built.name, &Suspects::Pool::fifo) == 0) {
        continue;
      }
      listDepths(id, std::vector(2, std::ranges::max(built.poolDepths) + extra));
    }
  }

  void listDepths(FifoId id, const std::vector<int>& depths) {
    Design changed = design_;
    Fifo& fifo = changed.fifos[id];
    fifo.depth = depths.front();
    // Later compilers size the producer's pool by its acquires, whatever the list says.
    if (!design_.laterRelease) fifo.producer.depth = fifo.depth;
    for (std::size_t at = 1; at != depths.size(); ++at) fifo.consumers[at - 1].depth = depths[at];
    test(changed,
         {fmt::format("give `{}` the depths [{}]", fifo.name, fmt::join(depths, ", ")), fifo.span});
  }

  const Design& design_;
  const Design& lowered_;
  const CureTest& cures_;
  std::vector<FifoId> unplaced_ = fifosDependingOnPlacement(design_);
  std::optional<Fix> fix_;
  int trials_ = 0;
};

}  // namespace

std::optional<Fix> findFix(const Design& design, const Design& lowered, const Suspects& suspects,
                           const CureTest& cures) {
  return FixFinder(design, lowered, cures).find(suspects);
}

}  // namespace causalcheck::aie::engine
