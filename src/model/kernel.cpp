#include "causalcheck/model/kernel.h"

#include <algorithm>
#include <array>

namespace causalcheck::kernel {

std::string_view nameOf(OpKind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"param",       "storage",    "const",    "range",          "load",           "store",
       "loop",        "if",         "end_loop", "end_if",         "barrier",        "asm",
       "binary",      "mad",        "unary",    "stack",          "cast",           "bitcast",
       "index",       "move",       "reduce",   "transpose_tile", "broadcast_tile", "wmma",
       "matmul_tile", "reduce_tile"});
  static_assert(kNames.size() == static_cast<std::size_t>(OpKind::ReduceTile) + 1);
  return kNames[static_cast<std::size_t>(kind)];
}

std::string_view nameOf(Form form) {
  static constexpr auto kNames =
      std::to_array<std::string_view>({"", "global", "global_mut", "variable", "local", "register",
                                       "circular", "global", "group", "local", "warp"});
  static_assert(kNames.size() == static_cast<std::size_t>(Form::WarpRange) + 1);
  return kNames[static_cast<std::size_t>(form)];
}

std::string_view nameOf(Type type) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64"});
  static_assert(kNames.size() == static_cast<std::size_t>(Type::F64) + 1);
  return kNames[static_cast<std::size_t>(type)];
}

std::string_view formKey(OpKind kind) {
  switch (kind) {
    case OpKind::Param: return "param";
    case OpKind::Storage: return "scope";
    case OpKind::Range: return "range";
    default: return {};
  }
}

NameIndex indexNames(const Kernel& kernel) {
  NameIndex index;
  index.reserve(kernel.details.size());
  for (const OpDetails& details : kernel.details) index.insert(details.name);
  return index;
}

IdVector<OpId, std::uint32_t> positionsIn(const Order& order) {
  IdVector<OpId, std::uint32_t> positions(order.size());
  std::uint32_t next = 0;
  for (const OpId op : order) positions[op] = next++;
  return positions;
}

std::string mention(const Kernel& kernel, OpId op) {
  std::string text(nameOf(kernel.ops[op].kind));
  return text.append(" `").append(kernel.details[op].name).append("`");
}

std::string codeOf(const Kernel& kernel, OpId op, std::size_t operandLimit) {
  const Op& code = kernel.ops[op];
  const OpDetails& details = kernel.details[op];
  std::string text(details.name);
  text.append(code.givesValue() ? " = " : ": ").append(nameOf(code.kind));
  if (code.form != Form::Plain) text.append(" ").append(nameOf(code.form));
  if (code.kind == OpKind::Const) text.append(" ").append(details.value);
  if (code.kind == OpKind::Range) text.append(".").append(std::to_string(details.axis));

  const auto operands = kernel.operandsOf(op);
  std::string_view separator = " ";
  for (const OpId operand : operands.first(std::min(operands.size(), operandLimit))) {
    text.append(separator).append(kernel.details[operand].name);
    separator = ", ";
  }
  if (operands.size() > operandLimit) text.append(", ...");
  return text;
}

}  // namespace causalcheck::kernel
