#include "analysis/ptx/run/shared_values.h"

#include <iterator>

namespace causalcheck::ptx {
namespace {

std::int64_t byteOf(Value value, std::int64_t place) {
  return (value.offset >> (8 * place)) & 0xFF;
}

}  // namespace

void SharedValues::store(std::int64_t address, std::uint32_t bytes, Value value) {
  forget(address, address + bytes);
  if (!value.isUnknown()) cells_[address] = {value, bytes};
}

Value SharedValues::load(std::int64_t address, std::uint32_t bytes) const {
  const auto exact = cells_.find(address);
  if (exact != cells_.end() && exact->second.bytes == bytes) return exact->second.value;
  std::uint64_t number = 0;
  for (std::int64_t at = address + bytes; at-- > address;) {
    const auto after = cells_.upper_bound(at);
    if (after == cells_.begin()) return kUnknown;
    const auto& [start, cell] = *std::prev(after);
    if (at >= start + cell.bytes || !cell.value.isKnown()) return kUnknown;
    number = number << 8U | static_cast<std::uint64_t>(byteOf(cell.value, at - start));
  }
  return {static_cast<std::int64_t>(number)};
}

void SharedValues::forget(std::int64_t begin, std::int64_t end) {
  auto next = cells_.lower_bound(begin);
  if (next != cells_.begin() && std::prev(next)->first + std::prev(next)->second.bytes > begin)
    --next;
  while (next != cells_.end() && next->first < end) {
    const auto [start, cell] = *next;
    next = cells_.erase(next);
    for (std::int64_t at = start; cell.value.isKnown() && at < start + cell.bytes; ++at) {
      if (at < begin || at >= end) cells_[at] = {{byteOf(cell.value, at - start)}, 1};
    }
  }
}

}  // namespace causalcheck::ptx
