#pragma once

#include <string>
#include <utility>

#include "causalcheck/input/json/timeline_loader.h"
#include "causalcheck/support/source.h"

namespace causalcheck::test {

/// A timeline with the text that its names point into.
struct LoadedTimeline {
  explicit LoadedTimeline(std::string text) {
    json::Document document(sources.add("timeline.json", std::move(text)));
    design = timeline::loadTimeline(document);
  }
  Sources sources;
  timeline::Timeline design;
};

}  // namespace causalcheck::test
