#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace causalcheck::causal {

/// Other values are undefined, but can be stored.
enum class Domain : std::uint8_t { Queue, Collective, Epilogue, Host };

/// Names one source of progress across a cluster, in 64 bits that compare unsigned:
///
///     63-56 session | 55-48 machine | 47-40 domain | 39-0 ordinal
///
/// A queue's ordinal holds its device in bits 39-32 and its number in 31-24; the rest is reserved.
class Axis {
 public:
  static constexpr std::uint64_t kMaxOrdinal = (std::uint64_t{1} << 40U) - 1;

  constexpr Axis() = default;
  constexpr explicit Axis(std::uint64_t bits) : bits_(bits) {}
  /// The ordinal is cut to 40 bits.
  constexpr Axis(std::uint8_t session, std::uint8_t machine, Domain domain, std::uint64_t ordinal)
      : bits_(std::uint64_t{session} << 56U | std::uint64_t{machine} << 48U |
              static_cast<std::uint64_t>(domain) << 40U | (ordinal & kMaxOrdinal)) {}
  static constexpr Axis ofQueue(std::uint8_t session, std::uint8_t machine, std::uint8_t device,
                                std::uint8_t queue) {
    return {session, machine, Domain::Queue,
            std::uint64_t{device} << 32U | std::uint64_t{queue} << 24U};
  }

  constexpr std::uint64_t bits() const { return bits_; }
  constexpr std::uint8_t session() const { return byteAt(56); }
  constexpr std::uint8_t machine() const { return byteAt(48); }
  constexpr Domain domain() const { return static_cast<Domain>(byteAt(40)); }
  constexpr std::uint64_t ordinal() const { return bits_ & kMaxOrdinal; }
  constexpr std::uint8_t device() const { return byteAt(32); }
  constexpr std::uint8_t queue() const { return byteAt(24); }

  constexpr bool hasKnownDomain() const { return domain() <= Domain::Host; }
  constexpr std::uint64_t reservedBits() const {
    return domain() == Domain::Queue ? bits_ & 0xFFFFFFU : 0;
  }

  friend constexpr auto operator<=>(Axis, Axis) = default;

 private:
  constexpr std::uint8_t byteAt(unsigned bit) const {
    return static_cast<std::uint8_t>(bits_ >> bit);
  }
  std::uint64_t bits_ = 0;
};

/// "0x0103000100000000".
std::string toHex(Axis axis);
/// "session 1, machine 3, device 1, queue 0".
std::string describe(Axis axis);

}  // namespace causalcheck::causal
