#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "causalcheck/diag/picture.h"

namespace causalcheck::report {

class TextSink;

/// Appends one Graphviz `digraph`. Lanes and tiles become clusters; all labels stay plain text.
void writeDot(const Picture& picture, std::string& out);

/// Writes a `digraph` that is too large to build as a `Picture` first.
class DotWriter {
 public:
  DotWriter(std::string_view title, TextSink& out);

  void node(std::size_t index, const Picture::Node& node);
  void edge(const Picture::Edge& edge);
  void end();

 private:
  TextSink* out_;
};

}  // namespace causalcheck::report
