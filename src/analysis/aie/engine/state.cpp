#include "analysis/aie/engine/state.h"

namespace causalcheck::aie::engine {
namespace {

constexpr unsigned kMoreBytes = 0x80;
constexpr std::size_t kLongestNumber = 10;

/// Seven bits a byte. Adding 1 first lets -1 fit in one.
char* putNumber(char* out, std::int64_t number) {
  std::uint64_t rest = static_cast<std::uint64_t>(number) + 1;
  for (; rest >= kMoreBytes; rest >>= 7) *out++ = static_cast<char>(rest | kMoreBytes);
  *out++ = static_cast<char>(rest);
  return out;
}

std::int64_t getNumber(const char*& in) {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<unsigned char>(*in++);
    number |= std::uint64_t{byte & (kMoreBytes - 1)} << shift;
    if (byte < kMoreBytes) return static_cast<std::int64_t>(number - 1);
  }
}

}  // namespace

std::string State::pack() const {
  std::size_t numbers = slots.size();
  for (const std::vector<Frame>& queue : frames) numbers += 1 + 2 * queue.size();
  thread_local std::string scratch;
  if (scratch.size() < numbers * kLongestNumber) scratch.resize(numbers * kLongestNumber);
  char* out = scratch.data();
  for (const std::int64_t slot : slots) out = putNumber(out, slot);
  for (const std::vector<Frame>& queue : frames) {
    out = putNumber(out, static_cast<std::int64_t>(queue.size()));
    for (const Frame& frame : queue) {
      out = putNumber(out, frame.tree.index());
      out = putNumber(out, frame.payload * 4 + (frame.header ? 2 : 0) + (frame.last ? 1 : 0));
    }
  }
  return {scratch.data(), out};
}

void State::unpack(std::string_view bytes) {
  const char* in = bytes.data();
  for (std::int64_t& slot : slots) slot = getNumber(in);
  for (std::vector<Frame>& queue : frames) {
    queue.resize(getNumber(in));
    for (Frame& frame : queue) {
      const TreeId tree(getNumber(in));
      const std::int64_t rest = getNumber(in);
      frame = {tree, (rest & 2) != 0, (rest & 1) != 0, rest / 4};
    }
  }
}

}  // namespace causalcheck::aie::engine
