#include "analysis/aie/engine/slice.h"

namespace causalcheck::aie::engine {

std::optional<VariableId> resultOf(const Op& op) {
  if (const auto* compute = op.as<op::Compute>()) return compute->result;
  if (const auto* select = op.as<op::Select>()) return select->result;
  if (const auto* loop = op.as<op::For>()) return loop->counter;
  if (const auto* load = op.as<op::Load>()) return load->result;
  if (const auto* configure = op.as<op::ConfigureTask>()) return configure->handle;
  return std::nullopt;
}

Slice::Slice(const Program& program)
    : definitions_(program.variableCount), needed_(program.variableCount) {
  IdVector<BodyId, std::optional<std::uint32_t>> owners(program.bodies.size());
  for (const BodyId body : program.bodies.ids()) {
    firstOp_.add(static_cast<std::uint32_t>(ops_.size()));
    for (const Op& op : program.bodies[body]) {
      const auto index = static_cast<std::uint32_t>(ops_.size());
      ops_.push_back(&op);
      parents_.push_back(owners[body]);
      for (const BodyId child : childrenOf(op)) owners[child] = index;
      if (const auto result = resultOf(op)) definitions_[result->index()].push_back(index);
    }
  }
  kept_.resize(ops_.size());
  jumps_.resize(ops_.size());
  for (std::uint32_t index = 0; index != ops_.size(); ++index) {
    if (ops_[index]->as<op::Jump>() == nullptr) continue;
    std::optional<std::uint32_t> blocks = parents_[index];
    while (blocks && ops_[*blocks]->as<op::Blocks>() == nullptr) blocks = parents_[*blocks];
    if (blocks) jumps_[*blocks].push_back(index);
  }
}

void Slice::keep(std::uint32_t op) {
  if (kept_[op]) return;
  kept_[op] = true;
  pending_.push_back(op);
}

void Slice::grow(const std::function<bool(const Op&)>& isRoot, const OperandsOf& operandsOf) {
  // Ops that are kept already come again, since more of their operands may matter now.
  for (std::uint32_t op = 0; op != ops_.size(); ++op) {
    if (!isRoot(*ops_[op])) continue;
    kept_[op] = true;
    pending_.push_back(op);
  }
  const std::function<void(Operand)> need = [this](Operand operand) {
    const std::optional<VariableId> variable = operand.variable();
    if (!variable || needs(*variable)) return;
    needed_[variable->index()] = true;
    for (const std::uint32_t definition : definitions_[variable->index()]) keep(definition);
  };
  while (!pending_.empty()) {
    const std::uint32_t op = pending_.back();
    pending_.pop_back();
    operandsOf(*ops_[op], need);
    if (parents_[op]) keep(*parents_[op]);
    for (const std::uint32_t jump : jumps_[op]) keep(jump);
  }
}

void Slice::forEachKept(const std::function<void(const Op&)>& visit) const {
  for (std::size_t op = 0; op != ops_.size(); ++op) {
    if (kept_[op]) visit(*ops_[op]);
  }
}

}  // namespace causalcheck::aie::engine
