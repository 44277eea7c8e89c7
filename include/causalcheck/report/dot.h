#pragma once

#include <string>

#include "causalcheck/diag/picture.h"

namespace causalcheck::report {

/// Appends one Graphviz `digraph`. Lanes and tiles become clusters; all labels stay plain text.
void writeDot(const Picture& picture, std::string& out);

}  // namespace causalcheck::report
