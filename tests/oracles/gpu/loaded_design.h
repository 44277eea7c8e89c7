#pragma once

#include <string>

#include "causalcheck/input/json/scope.h"

namespace causalcheck::gpu::oracle {

/// A scope design together with the text that it points into.
class LoadedDesign {
 public:
  explicit LoadedDesign(std::string text) {
    json::Document document(sources_.add("kernel.json", std::move(text)));
    design_ = scope::loadDesign(document);
  }
  const scope::Design& operator*() const { return design_; }

 private:
  Sources sources_;
  scope::Design design_;
};

}  // namespace causalcheck::gpu::oracle
