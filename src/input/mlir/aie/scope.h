#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "causalcheck/model/aie/design.h"
#include "causalcheck/support/name_index.h"
#include "input/mlir/operation.h"
#include "input/mlir/types.h"

namespace causalcheck::aie {

/// What the reader knows about an MLIR value.
struct SsaValue {
  enum class Kind : std::uint8_t {
    /// An integer, a lock or a task in `number`. Other data is an unknown number.
    Number,
    /// `number` is the buffer, and `offset` the byte at which the view starts.
    Memory,
    /// `first` is the `TileId`.
    Tile,
    /// `first` is the `FifoId`, in the releases whose FIFOs are values.
    Fifo,
    /// The buffers of the acquired objects are in the `second` variables from `first` on.
    Objects,
    /// `first` is the arbiter and `second` the master select.
    Amsel,
  };

  Kind kind = Kind::Number;
  /// For memory: it comes from a `memref.view`, so offsets in its type count from somewhere else.
  bool hasOwnBase = false;
  Operand number;
  Operand offset;
  /// Null if it is not known.
  const mlir::ShapedType* type = nullptr;
  int first = 0;
  int second = 0;

  static SsaValue of(Operand number) { return {.number = number}; }
  static SsaValue of(TileId tile) {
    return {.kind = Kind::Tile, .first = static_cast<int>(tile.index())};
  }
  static SsaValue memory(Operand buffer, Operand offset, const mlir::ShapedType* type) {
    return {.kind = Kind::Memory, .number = buffer, .offset = offset, .type = type};
  }
  bool isMemory() const { return kind == Kind::Memory; }
};

/// The values that are visible at one point, by name.
class SsaScope {
 public:
  /// Takes the names bound during its life out of scope again.
  class Level {
   public:
    explicit Level(SsaScope& scope) : scope_(scope), mark_(scope.bindings_.size()) {}
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { scope_.unwind(mark_); }

   private:
    SsaScope& scope_;
    std::size_t mark_;
  };

  void bind(std::string_view name, const SsaValue& value) { bindGroup(name, {&value, 1}); }
  /// Results beyond `values` are unknown.
  void bindResults(const mlir::Operation& op, std::span<const SsaValue> values);
  void bindResult(const mlir::Operation& op, const SsaValue& value) {
    bindResults(op, {&value, 1});
  }
  void bindAllResults(const mlir::Operation& op, const SsaValue& value);
  /// For `%x` or `%x#1`. Null if it is not defined; otherwise valid until the next binding.
  const SsaValue* find(std::string_view use) const;

 private:
  struct Binding {
    std::uint32_t name;
    /// One more than the index of the binding that this one hides; 0 for none.
    std::uint32_t hidden;
    std::uint32_t firstValue;
    std::uint32_t valueCount;
    /// Its one value stands for the whole group.
    bool isUniform = false;
  };
  void bindGroup(std::string_view name, std::span<const SsaValue> values);
  void unwind(std::size_t mark);

  NameIndex names_;
  /// For each name, as `Binding::hidden`.
  std::vector<std::uint32_t> visible_;
  std::vector<Binding> bindings_;
  std::vector<SsaValue> values_;
};

}  // namespace causalcheck::aie
