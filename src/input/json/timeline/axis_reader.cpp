#include "input/json/timeline/axis_reader.h"

#include <array>

#include "causalcheck/diag/rules/input.h"

namespace causalcheck::timeline {
namespace {

using causal::Axis;
using causal::Domain;

constexpr std::array<json::Word<Domain>, 4> kDomains{{
    {"queue", Domain::Queue},
    {"collective", Domain::Collective},
    {"epilogue", Domain::Epilogue},
    {"host", Domain::Host},
}};

Axis axisFromFields(const json::Object& fields, const Timeline& timeline, Domain domain) {
  const auto byte = [&](std::string_view key, std::uint8_t absent) {
    const auto value = fields.optional(key);
    return value ? value->integer<std::uint8_t>() : absent;
  };
  const auto refuse = [&](std::string_view key, const char* message) {
    if (const auto value = fields.optional(key)) value->fail(kInputBadValue, message);
  };
  if (const auto word = fields.optional("domain")) domain = word->word(kDomains).value_or(domain);
  const std::uint8_t session = byte("session", timeline.session.value_or(0));
  const std::uint8_t machine = byte("machine", timeline.machine);
  if (domain == Domain::Queue) {
    refuse("ordinal", "an axis in the `queue` domain has `device` and `queue`, not `ordinal`");
    return Axis::ofQueue(session, machine, byte("device", 0), byte("queue", 0));
  }
  refuse("device", "only an axis in the `queue` domain has `device`; this one has `ordinal`");
  refuse("queue", "only an axis in the `queue` domain has `queue`; this one has `ordinal`");
  const auto ordinal = fields.optional("ordinal");
  return {session, machine, domain,
          ordinal ? ordinal->integer<std::uint64_t>(0, Axis::kMaxOrdinal) : 0};
}

}  // namespace

ExplicitAxis readAxis(json::Value value, const Timeline& timeline, Domain defaultDomain) {
  if (!value.isObject()) return {Axis(value.integer<std::uint64_t>()), value.span()};
  const json::Object fields =
      value.object({"session", "machine", "domain", "device", "queue", "ordinal"});
  return {axisFromFields(fields, timeline, defaultDomain), value.span()};
}

}  // namespace causalcheck::timeline
