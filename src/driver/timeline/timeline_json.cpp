#include <utility>

#include "causalcheck/input/json/timeline_loader.h"
#include "driver/timeline/views.h"

namespace causalcheck::driver {
namespace {

using timeline::Claim;
using timeline::Timeline;

class TimelineWriter {
 public:
  TimelineWriter(const Timeline& design, std::string& out)
      : design_(design), json_(out), claims_(design.claims) {}

  void write() {
    json_.beginObject().member("kind", "timeline").member("version", 1);
    if (!design_.name.empty()) json_.member("name", design_.name);
    if (design_.session) json_.member("session", design_.session);
    if (design_.machine != 0) json_.member("machine", design_.machine);
    writeTable("queues", design_.queues, true);
    writeTable("collectives", design_.collectives);
    writeTable("semaphores", design_.semaphores);
    writeTable("memories", design_.memories);
    writeTable("buffers", design_.buffers);
    writeTable("ops", design_.ops, true);
    json_.end();
  }

 private:
  static constexpr auto kInline = report::JsonWriter::Flow::Inline;

  template <class Table>
  void writeTable(std::string_view key, const Table& table, bool required = false) {
    if (table.empty() && !required) return;
    json_.key(key).beginArray();
    for (const auto& element : table) {
      json_.beginObject(kInline).member("id", element.name);
      writeFields(element);
      json_.end();
    }
    json_.end();
  }

  void writeAxis(const std::optional<timeline::ExplicitAxis>& given) {
    if (given) json_.member("axis", causal::toHex(given->axis));
  }

  void writeFields(const timeline::Queue& queue) {
    json_.member("order", timeline::kQueueOrders.at(static_cast<std::size_t>(queue.order)).text);
    writeAxis(queue.axis);
  }

  void writeFields(const timeline::Collective& collective) {
    json_.key("members").beginArray();
    for (const timeline::QueueId queue : collective.members)
      json_.value(design_.queues[queue].name);
    json_.end();
    writeAxis(collective.axis);
  }

  void writeFields(const timeline::Semaphore& semaphore) {
    if (semaphore.initial != 0) json_.member("initial", semaphore.initial);
    if (semaphore.external) json_.member("external", true);
  }

  void writeFields(const timeline::Memory& memory) {
    if (memory.bytes) json_.member("bytes", memory.bytes);
  }

  void writeFields(const timeline::Buffer& buffer) {
    if (buffer.bytes) json_.member("bytes", buffer.bytes);
    if (!buffer.memory) return;
    json_.member("memory", design_.memories[*buffer.memory].name).member("offset", buffer.offset);
  }

  // Claims are stored in the order in which they are written here.
  void writeFields(const timeline::Op& op) {
    json_.member("queue", design_.queues[op.queue].name);
    if (op.collective) json_.member("collective", design_.collectives[*op.collective].name);
    writeTimepoints("waits", op.waits, design_.waits);
    for (const auto& [key, action] : timeline::kActionKeys) {
      bool any = false;
      for (const timeline::AccessId access : op.accesses) {
        if (design_.accesses[access].action != action) continue;
        if (!std::exchange(any, true)) json_.key(key).beginArray();
        writeAccess(access);
      }
      if (any) json_.end();
    }
    writeTimepoints("signals", op.signals, design_.signals);
    while (!claims_.empty() && &design_.ops[claims_.front().op] == &op) writeNextClaim();
  }

  template <class IdType>
  void writeTimepoints(std::string_view key, timeline::Slice<IdType> ids,
                       const IdVector<IdType, timeline::Timepoint>& table) {
    if (ids.empty()) return;
    json_.key(key).beginObject();
    for (const IdType id : ids) {
      json_.member(design_.semaphores[table[id].semaphore].name, table[id].value);
    }
    json_.end();
  }

  void writeAccess(timeline::AccessId id) {
    const timeline::Access& access = design_.accesses[id];
    const timeline::Buffer& buffer = design_.buffers[access.buffer];
    if (!claims_.empty() && claims_.front().kind == Claim::Kind::Death &&
        claims_.front().free == id) {
      json_.beginObject().member("buffer", buffer.name);
      writeNextClaim();
      json_.end();
    } else if (access.bytes == causal::ByteRange{0, buffer.size()}) {
      json_.value(buffer.name);
    } else {
      json_.beginObject().member("buffer", buffer.name).member("offset", access.bytes.begin);
      json_.member("bytes", access.bytes.end - access.bytes.begin).end();
    }
  }

  std::string axisName(const Claim::Entry& entry) const {
    switch (entry.names) {
      case Claim::Entry::Names::Queue:
        return std::string(design_.queues[timeline::QueueId(entry.key)].name);
      case Claim::Entry::Names::Collective:
        return std::string(design_.collectives[timeline::CollectiveId(entry.key)].name);
      case Claim::Entry::Names::Semaphore:
        return std::string(design_.semaphores[timeline::SemaphoreId(entry.key)].name);
      case Claim::Entry::Names::Axis: break;
    }
    return causal::toHex(causal::Axis(entry.key));
  }

  void writeNextClaim() {
    const Claim& claim = claims_.front();
    claims_ = claims_.subspan(1);
    json_.key(claim.kind == Claim::Kind::Prerequisite ? "requires" : "frontier");
    claim.isList ? json_.beginArray() : json_.beginObject();
    for (const Claim::Entry& entry : claim.entries) {
      if (claim.isList) {
        json_.beginArray().value(axisName(entry)).value(entry.epoch).end();
      } else {
        json_.member(axisName(entry), entry.epoch);
      }
    }
    json_.end();
  }

  const Timeline& design_;
  report::JsonWriter json_;
  /// Those not yet written.
  std::span<const Claim> claims_;
};

}  // namespace

std::string timelineAsJson(const Timeline& timeline) {
  std::string out;
  TimelineWriter(timeline, out).write();
  return out;
}

}  // namespace causalcheck::driver
