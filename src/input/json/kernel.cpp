#include "causalcheck/input/json/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/input/json/names.h"
#include "causalcheck/support/text.h"

namespace causalcheck::kernel {
namespace {

template <class Enum>
std::vector<json::Word<Enum>> wordsFrom(Enum first, Enum last) {
  std::vector<json::Word<Enum>> words;
  for (auto number = static_cast<int>(first); number <= static_cast<int>(last); ++number) {
    words.push_back({nameOf(static_cast<Enum>(number)), static_cast<Enum>(number)});
  }
  return words;
}

/// How one kind of op is written.
struct OpSyntax {
  std::vector<std::string_view> keys{"id", "op", "args"};
  std::vector<json::Word<Form>> forms;
};

OpSyntax syntaxOf(OpKind kind) {
  OpSyntax syntax;
  if (kind == OpKind::Param) syntax.forms = wordsFrom(Form::ReadOnlyParam, Form::ScalarParam);
  if (kind == OpKind::Storage) syntax.forms = wordsFrom(Form::LocalStorage, Form::GlobalStorage);
  if (kind == OpKind::Range) syntax.forms = wordsFrom(Form::GroupRange, Form::WarpRange);
  if (!syntax.forms.empty()) syntax.keys.push_back(formKey(kind));
  if (kind == OpKind::Range) syntax.keys.emplace_back("axis");
  if (kind == OpKind::Const) syntax.keys.emplace_back("value");
  const Op op{.kind = kind};
  if (op.givesValue()) syntax.keys.emplace_back("type");
  if (op.isComputation()) syntax.keys.emplace_back("can_trap");
  return syntax;
}

struct Signature {
  std::uint32_t count;
  std::string_view roles;
};

/// Nothing for an op that takes any number of operands, or whose form could not be read.
std::optional<Signature> signatureOf(const Op& op) {
  switch (op.kind) {
    case OpKind::Asm:
    case OpKind::Stack: return std::nullopt;
    case OpKind::Param:
    case OpKind::Storage:
    case OpKind::Const:
    case OpKind::EndLoop:
    case OpKind::EndIf:
    case OpKind::Barrier: return Signature{0, ""};
    case OpKind::Range:
      if (op.form == Form::GroupRange) return Signature{1, " (length)"};
      if (op.form == Form::WarpRange) return Signature{1, " (local range)"};
      return op.form == Form::LocalRange ? std::optional(Signature{0, ""}) : std::nullopt;
    case OpKind::Load: return Signature{2, " (source, index)"};
    case OpKind::Store: return Signature{3, " (destination, value, index)"};
    case OpKind::Loop: return Signature{1, " (trip count)"};
    case OpKind::If: return Signature{1, " (condition)"};
    case OpKind::Binary: return Signature{2, ""};
    case OpKind::Mad:
    case OpKind::Wmma:
    case OpKind::MatmulTile:
    case OpKind::ReduceTile: return Signature{3, ""};
    default: return Signature{1, ""};
  }
}

/// A larger constant wraps when it takes this type, perhaps to 0 or less.
std::uint64_t largestOf(std::optional<Type> type) {
  switch (type.value_or(Type::U64)) {
    case Type::I8: return std::numeric_limits<std::int8_t>::max();
    case Type::I16: return std::numeric_limits<std::int16_t>::max();
    case Type::I32: return std::numeric_limits<std::int32_t>::max();
    case Type::I64: return std::numeric_limits<std::int64_t>::max();
    case Type::U8: return std::numeric_limits<std::uint8_t>::max();
    case Type::U16: return std::numeric_limits<std::uint16_t>::max();
    case Type::U32: return std::numeric_limits<std::uint32_t>::max();
    default: return std::numeric_limits<std::uint64_t>::max();
  }
}

/// Checks a constant's value, and says whether it lies between 1 and `largest`.
bool readConstant(json::Value value, std::uint64_t largest) {
  if (value.isNumber()) {
    if (const auto number = parseUnsigned(value.raw())) return *number >= 1 && *number <= largest;
    return value.real() >= 1 && value.real() < static_cast<double>(largest) + 1;
  }
  if (value.isBool()) return value.boolean();
  if (value.isString()) {
    const std::string_view text = value.string();
    if (const auto number = parseUnsigned(text)) return *number >= 1 && *number <= largest;
    if (parseSigned(text) || text == "inf" || text == "-inf" || text == "nan") return false;
  }
  value.failExpecting(R"(a number, a boolean, "inf", "-inf" or "nan")");
  return false;
}

class KernelLoader {
 public:
  KernelLoader() {
    for (const auto& kind : kinds_) syntaxes_.push_back(syntaxOf(kind.value));
  }

  Kernel load(json::Document& document) && {
    const json::Object top =
        document.design("kernel", {"ops", "may_alias", "ordered_fifos", "schedule"});
    kernel_.name = top.string("name", {});
    const json::Value ops = top.required("ops");
    kernel_.span = {ops.span().begin, ops.span().begin + 1};
    declareOps(ops.items());
    OpId next;
    for (const json::Value op : ops.items()) {
      if (op.isObject()) readOp(op, next);
      next = OpId(next.index() + 1);
    }
    // A group's members can only be judged once their forms are known.
    document.finish();
    for (const json::Value group : top.items("may_alias")) {
      readGroup(group, TargetGroup::Kind::MayAlias);
    }
    for (const json::Value group : top.items("ordered_fifos")) {
      readGroup(group, TargetGroup::Kind::OrderedFifos);
    }
    if (const auto schedule = top.optional("schedule")) readSchedule(*schedule);
    document.finish();
    return std::move(kernel_);
  }

 private:
  void declareOps(const json::Children<json::Value>& ops) {
    const std::size_t count = ops.size();
    names_.reserve(count);
    kernel_.details.reserve(count);
    kernel_.ops.resize(count);
    for (const json::Value op : ops) {
      const json::Value id = op.require("id");
      names_.declare(id);
      const std::string_view name = id.isString() ? id.string() : std::string_view();
      if (name.size() > kMaxIdBytes) {
        id.fail(kInputLimit, fmt::format("an id may have at most {} bytes", kMaxIdBytes));
      }
      kernel_.details.add({.name = name, .span = id.span()});
    }
  }

  void readOp(json::Value value, OpId id) {
    const auto kind = value.require("op").word(kinds_);
    if (!kind) return;
    const OpSyntax& syntax = syntaxes_[static_cast<std::size_t>(*kind)];
    const json::Object object = value.object(syntax.keys);
    Op& op = kernel_.ops[id];
    op.kind = *kind;
    if (!syntax.forms.empty()) {
      op.form = object.required(formKey(*kind)).word(syntax.forms).value_or(Form::Plain);
    }
    if (*kind == OpKind::Range) {
      kernel_.details[id].axis = object.required("axis").integer<std::uint32_t>();
    }
    if (const auto type = object.optional("type")) op.type = type->word(types_);
    if (*kind == OpKind::Const) {
      const json::Value constant = object.required("value");
      op.atLeastOne = readConstant(constant, largestOf(op.type));
      kernel_.details[id].value = constant.raw();
    }
    op.canTrap = op.isComputation() && object.flag("can_trap");
    readOperands(object, op);
  }

  void readOperands(const json::Object& object, Op& op) {
    op.firstOperand = static_cast<std::uint32_t>(kernel_.operands.size());
    for (const json::Value operand : object.items("args")) {
      kernel_.operands.push_back(names_.resolve(operand).value_or(OpId()));
      ++op.operandCount;
    }
    const auto signature = signatureOf(op);
    if (!signature || signature->count == op.operandCount) return;
    const json::Value args = object.required("args");
    if (!args.isArray()) return;
    args.fail(kInputBadValue,
              fmt::format("this `{}` takes {}{}, but has {}", nameOf(op.kind),
                          counted(signature->count, "operand"), signature->roles, op.operandCount));
  }

  void readGroup(json::Value value, TargetGroup::Kind kind) {
    if (!value.isArray() || value.items().size() < 2) {
      value.failExpecting("an array of two or more ids");
      return;
    }
    TargetGroup group{.kind = kind, .span = value.span()};
    for (const json::Value name : value.items()) {
      const auto member = names_.resolve(name);
      if (!member) continue;
      checkMember(name, *member, kind);
      group.members.push_back(*member);
    }
    kernel_.groups.push_back(std::move(group));
  }

  void checkMember(json::Value name, OpId member, TargetGroup::Kind kind) {
    const Form form = kernel_.ops[member].form;
    const bool aliases = kind == TargetGroup::Kind::MayAlias;
    if (aliases ? form != Form::ReadOnlyParam && form != Form::WritableParam
                : form != Form::CircularStorage) {
      name.fail(kInputBadValue,
                fmt::format("{} is not {}", mention(kernel_, member),
                            aliases ? "a `global` or `global_mut` param" : "a `circular` storage"));
    }
    std::vector<std::size_t>& groups = groupsOfTarget_[member];
    if (!groups.empty() && groups.back() == kernel_.groups.size()) {
      name.fail(kInputBadValue, fmt::format("{} is in this group twice", mention(kernel_, member)));
      return;
    }
    groups.push_back(kernel_.groups.size());
    if (groups.size() == kMaxGroupsPerTarget + 1) {
      name.fail(kInputLimit,
                fmt::format("{} is in more than {} groups", mention(kernel_, member),
                            kMaxGroupsPerTarget),
                "A group may have any number of members, so merge some of them.");
    }
  }

  void readSchedule(json::Value schedule) {
    Proposal& proposal = kernel_.proposal.emplace();
    proposal.entries.reserve(kernel_.ops.size());
    for (const json::Value id : schedule.items()) {
      const std::string_view name = id.string();
      proposal.entries.push_back({name, id.span(), names_.find(name)});
    }
  }

  std::vector<json::Word<OpKind>> kinds_ = wordsFrom(OpKind::Param, OpKind::ReduceTile);
  std::vector<json::Word<Type>> types_ = wordsFrom(Type::Bool, Type::F64);
  std::vector<OpSyntax> syntaxes_;
  json::Names<OpId> names_{"op"};
  std::map<OpId, std::vector<std::size_t>> groupsOfTarget_;
  Kernel kernel_;
};

}  // namespace

Kernel loadKernel(json::Document& document) { return KernelLoader().load(document); }

}  // namespace causalcheck::kernel
