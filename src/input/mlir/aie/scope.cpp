#include "input/mlir/aie/scope.h"

#include <algorithm>

namespace causalcheck::aie {

void SsaScope::bindGroup(std::string_view name, std::span<const SsaValue> values) {
  const auto [number, isNew] = names_.insert(name);
  if (isNew) visible_.push_back(0);
  bindings_.push_back({number, visible_[number], static_cast<std::uint32_t>(values_.size()),
                       static_cast<std::uint32_t>(values.size())});
  visible_[number] = static_cast<std::uint32_t>(bindings_.size());
  values_.insert(values_.end(), values.begin(), values.end());
}

void SsaScope::bindResults(const mlir::Operation& op, std::span<const SsaValue> values) {
  for (const mlir::Node& result : op.node()) {
    if (!result.is(mlir::Kind::Result)) return;
    const mlir::Node* group = result.child(mlir::Kind::Number);
    const auto declared = static_cast<std::size_t>(group ? group->integer().value_or(1) : 1);
    const std::size_t count = std::min(declared, values.size());
    bindGroup(result.text(), values.first(count));
    values = values.subspan(count);
  }
}

void SsaScope::bindAllResults(const mlir::Operation& op, const SsaValue& value) {
  for (const mlir::Node& result : op.node()) {
    if (!result.is(mlir::Kind::Result)) return;
    bind(result.text(), value);
    bindings_.back().isUniform = true;
  }
}

const SsaValue* SsaScope::find(std::string_view use) const {
  static constexpr SsaValue kUnknown;
  const std::size_t hash = use.find('#');
  const auto number = names_.find(use.substr(0, hash));
  if (!number || visible_[*number] == 0) return nullptr;
  const Binding& binding = bindings_[visible_[*number] - 1];
  if (binding.isUniform) return &values_[binding.firstValue];
  const auto index = static_cast<std::uint64_t>(
      hash == std::string_view::npos ? 0 : mlir::parseInteger(use.substr(hash + 1)).value_or(-1));
  return index < binding.valueCount ? &values_[binding.firstValue + index] : &kUnknown;
}

void SsaScope::unwind(std::size_t mark) {
  for (; bindings_.size() > mark; bindings_.pop_back()) {
    visible_[bindings_.back().name] = bindings_.back().hidden;
    values_.resize(bindings_.back().firstValue);
  }
}

}  // namespace causalcheck::aie
