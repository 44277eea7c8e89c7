#include "analysis/ptx/values/arithmetic.h"

#include <algorithm>
#include <bit>

namespace causalcheck::ptx {
namespace {

using Bits = std::uint64_t;

Wide numberIn(std::int64_t value, Operation type) {
  if (type.bits == 64 && !type.isSigned) return static_cast<Bits>(value);
  return extend(value, type.bits, type.isSigned);
}

Wide highProduct(Wide a, Wide b, Operation type) {
  __extension__ using UnsignedWide = unsigned __int128;
  return static_cast<Wide>(static_cast<UnsignedWide>(a) * static_cast<UnsignedWide>(b)) >>
         type.bits;
}

Wide extractField(Wide value, std::uint32_t position, std::uint32_t length, Operation type) {
  if (length == 0) return 0;
  // Bits past the top of a signed value repeat its sign.
  const auto shifted = static_cast<std::int64_t>(value >> std::min(position, 64U));
  if (length == 1 && type.isSigned) return -(shifted & 1);
  return extend(shifted, length, type.isSigned);
}

Bits permute(Bits low, Bits high, Bits selectors) {
  const Bits bytes = (high << 32U) | (low & 0xFFFFFFFFU);
  Bits result = 0;
  for (std::uint32_t place = 0; place < 4; ++place, selectors >>= 4U) {
    Bits byte = (bytes >> (8 * (selectors & 7U))) & 0xFFU;
    if ((selectors & 8U) != 0) byte = (byte >> 7U) * 0xFFU;
    result |= byte << (8 * place);
  }
  return result;
}

Bits lookUp(Bits a, Bits b, Bits c, std::uint32_t table) {
  Bits result = 0;
  for (std::uint32_t row = 0; row < 8; ++row) {
    if (((table >> row) & 1U) == 0) continue;
    result |= ((row & 4U) != 0 ? a : ~a) & ((row & 2U) != 0 ? b : ~b) & ((row & 1U) != 0 ? c : ~c);
  }
  return result;
}

Bits reverse(Bits value, std::uint32_t bits) {
  Bits result = 0;
  for (std::uint32_t bit = 0; bit < bits; ++bit) result = (result << 1U) | ((value >> bit) & 1U);
  return result;
}

bool compareFloats(std::int64_t a, std::int64_t b, Operation type) {
  const auto real = [&](std::int64_t bits) {
    return type.bits == 64 ? std::bit_cast<double>(bits)
                           : double{std::bit_cast<float>(static_cast<std::uint32_t>(bits))};
  };
  const std::partial_ordering order = real(a) <=> real(b);
  std::uint32_t relation = Operation::kUnordered;
  if (std::is_lt(order)) relation = Operation::kBelow;
  if (std::is_eq(order)) relation = Operation::kSame;
  if (std::is_gt(order)) relation = Operation::kAbove;
  return (type.detail & relation) != 0;
}

}  // namespace

std::optional<std::int64_t> compute(Operation operation, std::int64_t a, std::int64_t b,
                                    std::int64_t c) {
  using enum Operation::Code;
  const Wide x = numberIn(a, operation);
  const Wide y = numberIn(b, operation);
  const auto pattern = static_cast<Bits>(extend(a, operation.bits, false));
  const std::uint32_t shift = std::min<std::uint32_t>(static_cast<std::uint32_t>(b), 64);
  const auto fit = [&](Wide result) {
    return extend(static_cast<std::int64_t>(result), operation.bits, true);
  };
  switch (operation.code) {
    case Copy: return fit(a);
    case Extend: return static_cast<std::int64_t>(x);
    case Add: return fit(x + y);
    case Subtract: return fit(x - y);
    case Multiply: return fit(wrappingMultiply(a, b));
    case MultiplyHigh: return fit(highProduct(x, y, operation));
    case MultiplyWide:
      return wrappingMultiply(static_cast<std::int64_t>(x), static_cast<std::int64_t>(y));
    case Divide: return y == 0 ? std::nullopt : std::optional(fit(x / y));
    case Remainder: return y == 0 ? std::nullopt : std::optional(fit(x % y));
    case Minimum: return fit(std::min(x, y));
    case Maximum: return fit(std::max(x, y));
    case Absolute: return fit(x < 0 ? -x : x);
    case And: return fit(a & b);
    case Or: return fit(a | b);
    case Xor: return fit(a ^ b);
    case ShiftLeft: return shift == 64 ? 0 : fit(pattern << shift);
    case ShiftRight: return fit(x >> shift);
    case Less: return x < y ? 1 : 0;
    case Equal: return x == y ? 1 : 0;
    case CompareFloats: return compareFloats(a, b, operation) ? 1 : 0;
    case Select: return fit((c & 1) != 0 ? a : b);
    case ExtractField:
      return fit(
          extractField(x, static_cast<std::uint8_t>(b), static_cast<std::uint8_t>(c), operation));
    case Permute: return fit(permute(pattern, static_cast<Bits>(b), static_cast<Bits>(c)));
    case LookUp:
      return fit(lookUp(pattern, static_cast<Bits>(b), static_cast<Bits>(c), operation.detail));
    case CountOnes: return std::popcount(pattern);
    case CountLeadingZeros: return std::countl_zero(pattern) - (64 - operation.bits);
    case Reverse: return fit(reverse(pattern, operation.bits));
    case Unmodelled: break;
  }
  return std::nullopt;
}

}  // namespace causalcheck::ptx
