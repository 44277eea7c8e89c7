#include <fmt/format.h>

#include "analysis/aie/structure/checks.h"
#include "causalcheck/support/abbreviate.h"

namespace causalcheck::aie {
namespace {

/// The operands of an op that may name a buffer or a lock.
std::vector<Operand> namingOperands(const Op& op) {
  if (const auto* load = op.as<op::Load>()) return {load->range.buffer};
  if (const auto* store = op.as<op::Store>()) return {store->range.buffer};
  if (const auto* use = op.as<LockUse>()) return {use->lock};
  if (const auto* choice = op.as<op::Select>()) return {choice->ifTrue, choice->ifFalse};
  if (const auto* copy = op.as<op::Compute>(); copy != nullptr && copy->op == Operator::Copy) {
    return {copy->left};
  }
  std::vector<Operand> buffers;
  if (const auto* kernel = op.as<op::Kernel>()) {
    for (const op::Kernel::Argument& argument : kernel->buffers)
      buffers.push_back(argument.range.buffer);
  }
  return buffers;
}

void checkCoreReach(const Design& design, const Core& core, Span span, Operand operand,
                    StructureFindings& findings) {
  const auto buffer = operand.buffer();
  const auto lock = operand.lock();
  if (!lock && (!buffer || !design.buffers[*buffer].tile)) return;
  const TileId owner = lock ? design.locks[*lock].tile : *design.buffers[*buffer].tile;
  const Tile& from = design.tiles[core.tile];
  const Tile& to = design.tiles[owner];
  const bool isOpen = (!from.placed || !to.placed) && to.kind == TileKind::Core;
  if (isOpen || design.device->coreReaches(from.at, to.at)) return;
  findings.add(kAieOutOfReach, span, lock ? design.locks[*lock].name : design.buffers[*buffer].name,
               fmt::format("the core of tile {} cannot reach {}, which is on tile {}",
                           describe(design, core.tile),
                           lock ? describe(design, *lock) : describe(design, *buffer),
                           describe(design, owner)),
               {{lock ? design.locks[*lock].span : design.buffers[*buffer].span, "declared here"}});
}

}  // namespace

void checkLockUse(const Design& design, const LockUse& use, StructureFindings& findings) {
  const auto lock = use.lock.lock();
  // The amounts of a FIFO are judged with its depth.
  if (!lock || design.locks[*lock].fifo) return;
  const std::string name = abbreviated(design.locks[*lock].name);
  const int largest = design.device->resources(TileKind::Core).largestLockValue;
  const std::int64_t amount = use.amount.constant().value_or(0);
  if (use.action == LockAction::AcquireAtLeast &&
      design.device->architecture == Architecture::Aie1) {
    findings.add(kAieInvalidLock, use.span, name,
                 fmt::format("`{}` is acquired by count, but {} has binary locks", name,
                             design.device->name));
  } else if (amount < 0 && use.action == LockAction::AcquireAtLeast) {
    findings.add(kAieInvalidLock, use.span, name,
                 fmt::format("`{}` is acquired by a negative count", name));
  } else if (amount > largest || amount < -largest) {
    findings.add(kAieInvalidLock, use.span, name,
                 fmt::format("`{}` is used with {}, but the largest value of a lock is {}", name,
                             amount, largest));
  }
}

void checkCores(const Design& design, StructureFindings& findings) {
  for (const Core& core : design.cores) {
    for (const Body& body : core.program.bodies) {
      for (const Op& op : body) {
        if (const auto* use = op.as<LockUse>()) checkLockUse(design, *use, findings);
        for (const Operand operand : namingOperands(op)) {
          checkCoreReach(design, core, op.span, operand, findings);
        }
      }
    }
  }
}

}  // namespace causalcheck::aie
