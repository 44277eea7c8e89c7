#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/support/id.h"
#include "causalcheck/support/name_index.h"
#include "causalcheck/support/span.h"

namespace causalcheck::kernel {

/// Also the op's position in the kernel as written, so `a < b` means that `a` was written first.
using OpId = Id<struct OpTag>;
/// Every op of a kernel exactly once.
using Order = std::vector<OpId>;

enum class OpKind : std::uint8_t {
  Param,
  Storage,
  Const,
  Range,
  Load,
  Store,
  // Control ops.
  Loop,
  If,
  EndLoop,
  EndIf,
  Barrier,
  Asm,
  // Computations.
  Binary,
  Mad,
  Unary,
  Stack,
  Cast,
  Bitcast,
  Index,
  Move,
  Reduce,
  TransposeTile,
  BroadcastTile,
  Wmma,
  MatmulTile,
  ReduceTile,
};

/// Which sort of param, storage or range an op is.
enum class Form : std::uint8_t {
  Plain,
  ReadOnlyParam,
  WritableParam,
  ScalarParam,
  LocalStorage,
  RegisterStorage,
  CircularStorage,
  GlobalStorage,
  GroupRange,
  LocalRange,
  WarpRange,
};

enum class Type : std::uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64 };

std::string_view nameOf(OpKind kind);
std::string_view nameOf(Form form);
std::string_view nameOf(Type type);
/// The key that holds the form of such an op: "param", "scope" or "range". Empty for other ops.
std::string_view formKey(OpKind kind);

/// What every pass over a kernel reads. The rest is in `OpDetails`, to keep this in the cache.
struct Op {
  OpKind kind = OpKind::Const;
  Form form = Form::Plain;
  std::optional<Type> type;
  bool canTrap = false;
  /// A constant of 1 or more that fits its type: a loop with this count is sure to run.
  bool atLeastOne = false;
  std::uint32_t firstOperand = 0;
  std::uint32_t operandCount = 0;

  bool isOpener() const { return kind == OpKind::Loop || kind == OpKind::If; }
  bool isCloser() const { return kind == OpKind::EndLoop || kind == OpKind::EndIf; }
  bool isControl() const { return kind >= OpKind::Loop && kind <= OpKind::Asm; }
  bool isComputation() const { return kind >= OpKind::Binary; }
  bool isAccess() const { return kind == OpKind::Load || kind == OpKind::Store; }
  bool isMemory() const { return kind == OpKind::Param || kind == OpKind::Storage; }
  bool givesValue() const {
    return kind != OpKind::Store && kind != OpKind::Barrier && kind != OpKind::If && !isCloser();
  }
};

struct OpDetails {
  std::string_view name;
  Span span;
  /// A constant's value, as JSON text.
  std::string_view value;
  std::uint32_t axis = 0;
};

/// Distinct targets whose accesses the user says are not independent. Groups are not transitive.
struct TargetGroup {
  enum class Kind : std::uint8_t { MayAlias, OrderedFifos };
  Kind kind = Kind::MayAlias;
  std::vector<OpId> members;
  Span span;
};

/// An order that someone wants judged, as it was written: it need not be a permutation.
struct Proposal {
  struct Entry {
    std::string_view name;
    Span span;
    std::optional<OpId> op;
  };
  std::vector<Entry> entries;
  /// The order of `ops` in a kernel after a pass, if `entries` is that kernel's own schedule.
  /// Either may be what runs, so both are judged. Empty, or each op once.
  std::vector<Entry> listed;
  /// The first op that a pass changed rather than moved, with the place of its new text.
  std::optional<Entry> rewritten;
};

/// A flat list of ops in which openers and closers mark the scopes.
///
/// Invariant: every operand is an op of the kernel, and each op has as many as its kind takes.
/// All else is for `checkWellFormed` to say.
struct Kernel {
  std::string_view name;
  /// The place of the list of ops.
  Span span;
  IdVector<OpId, Op> ops;
  IdVector<OpId, OpDetails> details;
  std::vector<OpId> operands;
  std::vector<TargetGroup> groups;
  std::optional<Proposal> proposal;

  std::span<const OpId> operandsOf(OpId op) const {
    return std::span(operands).subspan(ops[op].firstOperand, ops[op].operandCount);
  }
  OpId targetOf(OpId access) const { return operands[ops[access].firstOperand]; }
  /// True for a push or a pop.
  bool usesFifo(OpId op) const {
    return ops[op].isAccess() && ops[targetOf(op)].form == Form::CircularStorage;
  }
};

/// The ops' names, numbered as their ids.
NameIndex indexNames(const Kernel& kernel);
/// The position of each op in `order`.
IdVector<OpId, std::uint32_t> positionsIn(const Order& order);

/// The op as messages name it: "load `x`".
std::string mention(const Kernel& kernel, OpId op);
/// The op as a line of code, "x = load a, g", with at most `operandLimit` operands.
std::string codeOf(const Kernel& kernel, OpId op, std::size_t operandLimit = 6);

}  // namespace causalcheck::kernel
