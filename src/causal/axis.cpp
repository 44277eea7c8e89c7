#include "causalcheck/causal/axis.h"

#include <fmt/format.h>

namespace causalcheck::causal {
namespace {

std::string describeParticipant(Axis axis) {
  switch (axis.domain()) {
    case Domain::Queue: return fmt::format("device {}, queue {}", axis.device(), axis.queue());
    case Domain::Collective: return fmt::format("collective channel {}", axis.ordinal());
    case Domain::Epilogue: return fmt::format("epilogue {}", axis.ordinal());
    case Domain::Host: return fmt::format("host context {}", axis.ordinal());
  }
  return fmt::format("domain {}, ordinal {}", static_cast<unsigned>(axis.domain()), axis.ordinal());
}

}  // namespace

std::string toHex(Axis axis) { return fmt::format("{:#018x}", axis.bits()); }

std::string describe(Axis axis) {
  std::string text = fmt::format("session {}, machine {}, {}", axis.session(), axis.machine(),
                                 describeParticipant(axis));
  if (axis.reservedBits() != 0) text += fmt::format(", reserved bits {:#x}", axis.reservedBits());
  return text;
}

}  // namespace causalcheck::causal
