#include "oracles/timeline/program.h"

#include "causalcheck/report/json_writer.h"

namespace causalcheck::test {
namespace {

using report::JsonWriter;

std::string numbered(const char* prefix, std::size_t index) {
  return prefix + std::to_string(index);
}

template <class Elements, class Fields>
void writeElements(JsonWriter& json, const char* key, const char* prefix, const Elements& elements,
                   Fields fields) {
  json.key(key).beginArray();
  for (std::size_t index = 0; index < elements.size(); ++index) {
    json.beginObject(JsonWriter::Flow::Inline).member("id", numbered(prefix, index));
    fields(elements[index]);
    json.end();
  }
  json.end();
}

void writeNames(JsonWriter& json, const char* key, const char* prefix,
                const std::vector<std::size_t>& indices) {
  if (indices.empty()) return;
  json.key(key).beginArray();
  for (const std::size_t index : indices) json.value(numbered(prefix, index));
  json.end();
}

void writeOp(JsonWriter& json, const QueueProgram& program, const QueueProgram::Op& op) {
  json.member("queue", numbered("q", op.queue));
  if (op.collective) json.member("collective", numbered("c", *op.collective));
  for (const auto* values : {&op.waits, &op.signals}) {
    if (values->empty()) continue;
    json.key(values == &op.waits ? "waits" : "signals").beginObject();
    for (const auto& [semaphore, value] : *values) json.member(numbered("s", semaphore), value);
    json.end();
  }
  for (const auto* ranges : {&op.reads, &op.writes}) {
    if (ranges->empty()) continue;
    json.key(ranges == &op.reads ? "reads" : "writes").beginArray();
    for (const auto& [buffer, offset, bytes] : *ranges) {
      if (bytes == program.buffers[buffer].bytes) {
        json.value(numbered("b", buffer));
        continue;
      }
      json.beginObject().member("buffer", numbered("b", buffer));
      json.member("offset", offset).member("bytes", bytes).end();
    }
    json.end();
  }
  writeNames(json, "allocates", "b", op.allocates);
  writeNames(json, "frees", "b", op.frees);
}

}  // namespace

bool QueueProgram::overlap(const Range& a, const Range& b) const {
  const auto& first = buffers[a.buffer].offset;
  const auto& second = buffers[b.buffer].offset;
  if (a.buffer != b.buffer && (!first || !second)) return false;
  const std::uint64_t beginA = first.value_or(0) + a.offset;
  const std::uint64_t beginB = second.value_or(0) + b.offset;
  return beginA < beginB + b.bytes && beginB < beginA + a.bytes;
}

std::string QueueProgram::json() const {
  std::string out;
  JsonWriter json(out);
  json.beginObject().member("kind", "timeline").member("version", 1);
  writeElements(json, "queues", "q", outOfOrder,
                [&](bool loose) { json.member("order", loose ? "out-of-order" : "in-order"); });
  writeElements(json, "collectives", "c", collectives,
                [&](const auto& members) { writeNames(json, "members", "q", members); });
  writeElements(json, "semaphores", "s", semaphores, [&](const Semaphore& semaphore) {
    if (semaphore.initial != 0) json.member("initial", semaphore.initial);
    if (semaphore.external) json.member("external", true);
  });
  json.key("memories").raw(R"([{"id": "pool"}])");
  writeElements(json, "buffers", "b", buffers, [&](const Buffer& buffer) {
    json.member("bytes", buffer.bytes);
    if (buffer.offset) json.member("memory", "pool").member("offset", buffer.offset);
  });
  writeElements(json, "ops", "op", ops, [&](const Op& op) { writeOp(json, *this, op); });
  json.end();
  return out;
}

}  // namespace causalcheck::test
