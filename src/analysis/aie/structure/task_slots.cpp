#include <fmt/format.h>

#include <algorithm>

#include "analysis/aie/structure/checks.h"

namespace causalcheck::aie {
namespace {

/// Follows the compiler's allocation of descriptor slots to configured tasks, along the one path
/// that is certain: it stops at the first branch, or loop of unknown length, that handles tasks.
class SlotChecker {
 public:
  SlotChecker(const Design& design, const Program& program, StructureFindings& findings)
      : design_(design),
        program_(program),
        findings_(findings),
        handlesTasks_(program.bodies.size()),
        held_(program.variableCount) {
    for (std::size_t index = program.bodies.size(); index-- > 0;) {
      handlesTasks_[BodyId(index)] = std::ranges::any_of(
          program.bodies[BodyId(index)], [&](const Op& op) { return handlesTasks(op); });
    }
  }

  /// False once the path is no longer certain, or a fault was found. Bodies nest to a bounded
  /// depth.
  bool walk(BodyId body) {
    return std::ranges::all_of(program_.bodies[body],
                               [&](const Op& op) { return stepsLeft_-- > 0 && step(op); });
  }

 private:
  /// A slot that leaks in each trip has run out by then.
  static constexpr std::uint64_t kTripsFollowed = 50;

  struct Task {
    const Chain* chain;
    bool isLive = true;
    std::optional<Span> freedAt;
  };

  bool handlesTasks(const Op& op) const {
    return op.as<op::ConfigureTask>() || op.as<op::AwaitTask>() || op.as<op::FreeTask>() ||
           op.as<op::LoadDevice>() ||
           std::ranges::any_of(childrenOf(op), [&](BodyId child) { return handlesTasks_[child]; });
  }

  std::optional<std::size_t> taskIn(Operand handle) const {
    return handle.variable() ? held_[*handle.variable()] : std::nullopt;
  }

  bool step(const Op& op) {
    if (const auto* copy = op.as<op::Compute>()) {
      held_[copy->result] = copy->op == Operator::Copy ? taskIn(copy->left) : std::nullopt;
      return true;
    }
    if (const auto* configure = op.as<op::ConfigureTask>()) {
      held_[configure->handle] = tasks_.size();
      return take(program_.tasks[configure->task]);
    }
    if (const auto* wait = op.as<op::AwaitTask>()) return giveBack(wait->handle, std::nullopt);
    if (const auto* freeing = op.as<op::FreeTask>()) return giveBack(freeing->handle, op.span);
    if (const auto* loop = op.as<op::For>(); loop != nullptr && handlesTasks_[loop->body])
      return walkLoop(*loop);
    // Skipped bodies may assign handles, so nothing is certain after them unless they have none.
    return !handlesTasks(op) && (childrenOf(op).empty() || !copiesHandles(op));
  }

  bool copiesHandles(const Op& op) const {
    if (const auto* copy = op.as<op::Compute>()) return taskIn(copy->left).has_value();
    return std::ranges::any_of(childrenOf(op), [&](BodyId child) {
      return std::ranges::any_of(program_.bodies[child],
                                 [&](const Op& inner) { return copiesHandles(inner); });
    });
  }

  bool walkLoop(const op::For& loop) {
    if (!loop.lower.constant() || !loop.upper.constant() || loop.step.constant().value_or(0) <= 0)
      return false;
    if (loop.upper.value <= loop.lower.value) return true;
    const std::uint64_t distance =
        static_cast<std::uint64_t>(loop.upper.value) - static_cast<std::uint64_t>(loop.lower.value);
    const std::uint64_t trips = (distance - 1) / static_cast<std::uint64_t>(loop.step.value) + 1;
    for (std::uint64_t trip = 0; trip < std::min(trips, kTripsFollowed); ++trip) {
      if (!walk(loop.body)) return false;
    }
    return trips <= kTripsFollowed;
  }

  bool take(const Chain& chain) {
    const TileId tile = chain.channel.tile;
    const std::string name = describe(design_, tile);
    std::vector<const Descriptor*>& live = live_[tile];
    tasks_.push_back({&chain});
    for (const Descriptor& descriptor : chain.descriptors) {
      const auto holder = std::ranges::find(live, descriptor.id, &Descriptor::id);
      if (descriptor.id && holder != live.end()) {
        findings_.add(
            kAieInvalidTask, descriptor.span, name,
            fmt::format("descriptor {} of tile {} is configured again while its task is live",
                        *descriptor.id, name),
            {{(*holder)->span, "this task has not been awaited or freed"}});
        return false;
      }
      live.push_back(&descriptor);
      const int available = resourcesOf(design_, tile).descriptors;
      if (available > 0 && std::ssize(live) > available) {
        findings_.add(
            kAieInvalidTask, chain.span, name,
            fmt::format("too many live descriptors: all {} of tile {} belong to tasks that have "
                        "not been awaited or freed",
                        available, name));
        return false;
      }
    }
    return !live.empty() && resourcesOf(design_, tile).descriptors > 0;
  }

  /// `freedAt` is set for a free, and not for an await.
  bool giveBack(Operand handle, std::optional<Span> freedAt) {
    const auto index = taskIn(handle);
    if (!index) return false;
    Task& task = tasks_[*index];
    if (freedAt && task.freedAt) {
      const std::string name = describe(design_, task.chain->channel);
      findings_.add(kAieInvalidTask, *freedAt, name,
                    fmt::format("a task of {} is freed twice", name),
                    {{*task.freedAt, "first freed here"}});
      return false;
    }
    if (freedAt) task.freedAt = freedAt;
    if (!std::exchange(task.isLive, false)) return true;
    std::vector<const Descriptor*>& live = live_[task.chain->channel.tile];
    for (const Descriptor& descriptor : task.chain->descriptors)
      live.erase(std::ranges::find(live, &descriptor));
    return true;
  }

  const Design& design_;
  const Program& program_;
  StructureFindings& findings_;
  IdVector<BodyId, bool> handlesTasks_;
  IdVector<VariableId, std::optional<std::size_t>> held_;
  std::vector<Task> tasks_;
  std::map<TileId, std::vector<const Descriptor*>> live_;
  int stepsLeft_ = 1'000'000;
};

}  // namespace

void checkTaskSlots(const Design& design, const Program& sequence, StructureFindings& findings) {
  SlotChecker(design, sequence, findings).walk(Program::kEntry);
}

}  // namespace causalcheck::aie
