#include <array>

#include "causalcheck/analysis/aie/routing.h"
#include "causalcheck/report/location.h"
#include "driver/aie/streams_view.h"

namespace causalcheck::driver {
namespace {

class StreamsJson {
 public:
  StreamsJson(const StreamsView& view, report::JsonWriter& json)
      : view_(view), analysis_(view.analysis), json_(json) {}

  void write() {
    json_.beginObject().member("name", analysis_.design().name);
    json_.member("device", analysis_.design().device->name).key("streams").beginArray();
    for (const aie::StreamId stream : analysis_.streams().ids()) writeStream(stream);
    json_.end().key("stopped").beginArray();
    for (const auto& [source, id, end] : analysis_.stoppedRoutes()) {
      json_.beginObject(kInline);
      writePort("source", source);
      writePort("at", end.port);
      json_.member("id", id).member("reason", describeStop(analysis_.design(), end));
      writeLocation(end.span).end();
    }
    json_.end();
    writePairs("must_separate", view_.toSeparate);
    writePairs("unavoidable", view_.unavoidable);
    json_.key("hazards").beginArray();
    for (const StreamsView::Hazard& hazard : view_.hazards) writeHazard(hazard);
    json_.end().end();
  }

 private:
  static constexpr auto kInline = report::JsonWriter::Flow::Inline;

  void writePortMembers(aie::TilePort port) {
    if (port.at.column >= 0) {
      json_.member("column", port.at.column).member("row", port.at.row);
    } else {
      json_.member("tile", describeTile(analysis_.design(), port.at));
    }
    json_.member("bundle", nameOf(port.port.bundle)).member("channel", port.port.number);
  }

  void writePort(std::string_view key, aie::TilePort port) {
    json_.key(key).beginObject(kInline);
    writePortMembers(port);
    json_.end();
  }

  report::JsonWriter& writeLocation(Span span) {
    const report::Location location = report::locate(view_.sources, span);
    json_.key("location");
    if (location.source == nullptr) return json_.null();
    json_.beginObject(kInline).member("file", location.file).member("line", location.begin.line);
    return json_.member("column", location.begin.column).end();
  }

  void writeStream(aie::StreamId id) {
    const aie::Stream& stream = analysis_.streams()[id];
    json_.beginObject().member("index", id.index());
    writePort("source", stream.source);
    writePort("destination", stream.destination);
    json_.member("id", stream.id);
    if (stream.id) json_.member("mask", stream.mask).member("keeps_header", stream.keepsHeader);
    if (stream.fifo) json_.member("fifo", analysis_.design().fifos[*stream.fifo].name);
    json_.member("requested", stream.requested).member("traced", stream.traced);
    json_.key("hops").beginArray();
    for (const aie::Hop& hop : stream.hops) {
      json_.beginObject(kInline);
      writePortMembers(hop.input);
      json_.member("arbiter", hop.arbiter).end();
    }
    json_.end().member("send_bytes", analysis_.sendVolume(id));
    json_.member("receive_capacity", analysis_.receiveCapacity(id));
    json_.member("can_fill", analysis_.canFill(id));
    writeLocation(stream.span).end();
  }

  void writeExplanation(const aie::Explanation& explanation) {
    json_.key("witness").beginArray();
    for (const Step& step : explanation.steps) {
      json_.beginObject(kInline).member("actor", step.actor).member("message", step.message);
      writeLocation(step.span).end();
    }
    json_.end().key("assumptions").array(explanation.assumptions, report::JsonWriter::Flow::Lines);
  }

  void writePairs(std::string_view key, const std::vector<aie::StreamPair>& pairs) {
    json_.key(key).beginArray();
    for (const aie::StreamPair pair : pairs) {
      json_.beginObject(view_.explainsPairs ? report::JsonWriter::Flow::Lines : kInline);
      json_.key("streams").array(std::array{pair.first.index(), pair.second.index()});
      if (view_.explainsPairs) writeExplanation(analysis_.explainPair(pair));
      json_.end();
    }
    json_.end();
  }

  void writeHazard(const StreamsView::Hazard& hazard) {
    json_.beginObject().member("kind", hazard.kind).member("message", hazard.message);
    json_.member("forced", hazard.forced).key("streams").beginArray(kInline);
    for (const aie::StreamId stream : hazard.streams) json_.value(stream.index());
    json_.end();
    writeLocation(hazard.span);
    writeExplanation(hazard.explanation);
    json_.end();
  }

  const StreamsView& view_;
  const aie::StreamAnalysis& analysis_;
  report::JsonWriter& json_;
};

}  // namespace

void writeStreamsJson(const StreamsView& view, report::JsonWriter& json) {
  StreamsJson(view, json).write();
}

}  // namespace causalcheck::driver
