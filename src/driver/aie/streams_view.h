#pragma once

#include <string>
#include <vector>

#include "causalcheck/analysis/aie/streams.h"
#include "causalcheck/report/json_writer.h"
#include "causalcheck/support/source.h"

namespace causalcheck::driver {

/// What `streams` prints for one device.
struct StreamsView {
  struct Hazard {
    /// "shared-arbiter", "shared-link" or "hold-cycle".
    std::string_view kind;
    std::string message;
    std::vector<aie::StreamId> streams;
    Span span;
    bool forced = false;
    aie::Explanation explanation;
  };

  const aie::StreamAnalysis& analysis;
  const Sources& sources;
  std::vector<aie::StreamPair> toSeparate;
  std::vector<aie::StreamPair> unavoidable;
  std::vector<Hazard> hazards;
  /// Give the reason for each pair too.
  bool explainsPairs = false;
};

void writeStreamsText(const StreamsView& view, std::string& out);
void writeStreamsJson(const StreamsView& view, report::JsonWriter& json);

}  // namespace causalcheck::driver
