#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>

namespace causalcheck::ptx {

/// Holds any 64-bit number, signed or not, and most products of two.
__extension__ using Wide = __int128;

/// A computation on at most three operands. A predicate is a 1-bit number.
struct Operation {
  enum class Code : std::uint8_t {
    Copy,
    /// Reads the operand at this operation's type, for a wider register.
    Extend,
    Add,
    Subtract,
    Multiply,
    MultiplyHigh,
    MultiplyWide,
    Divide,
    Remainder,
    Minimum,
    Maximum,
    Absolute,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Less,
    Equal,
    /// Compares floating-point numbers; `detail` has a `FloatRelation` bit for each true case.
    CompareFloats,
    /// The first operand if the third is true, else the second.
    Select,
    ExtractField,
    Permute,
    /// `lop3`, with its table in `detail`.
    LookUp,
    CountOnes,
    CountLeadingZeros,
    Reverse,
    /// A function of its operands that is not modelled, such as any floating-point arithmetic.
    Unmodelled,
  };
  enum FloatRelation : std::uint8_t { kBelow = 1, kSame = 2, kAbove = 4, kUnordered = 8 };

  Code code = Code::Copy;
  std::uint8_t bits = 64;
  bool isSigned = true;
  /// For `Unmodelled`, it tells different functions apart.
  std::uint32_t detail = 0;

  friend auto operator<=>(const Operation&, const Operation&) = default;
};

/// Reads the low bits of a register. A 64-bit number keeps its bits either way.
constexpr std::int64_t extend(std::int64_t value, std::uint32_t bits, bool isSigned) {
  if (bits >= 64) return value;
  const std::uint64_t high = static_cast<std::uint64_t>(value) << (64 - bits);
  return isSigned && bits > 1 ? static_cast<std::int64_t>(high) >> (64 - bits)
                              : static_cast<std::int64_t>(high >> (64 - bits));
}

constexpr std::int64_t wrappingAdd(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}
constexpr std::int64_t wrappingMultiply(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) * static_cast<std::uint64_t>(b));
}
/// `divisor` is positive.
constexpr Wide floorDivide(Wide value, Wide divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

/// The result, sign-extended from its width. Nothing where it is undefined or not modelled.
std::optional<std::int64_t> compute(Operation operation, std::int64_t a, std::int64_t b,
                                    std::int64_t c);

}  // namespace causalcheck::ptx
