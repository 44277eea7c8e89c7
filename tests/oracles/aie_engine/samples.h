#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "analysis/aie/execution/execution.h"
#include "causalcheck/support/source.h"

namespace causalcheck::aie::oracle {

/// The first design of some MLIR, with the text that it points into.
class Sample {
 public:
  explicit Sample(std::string text, const std::string& routing = {});
  /// Takes NAME.routing.mlir too, if it is there.
  static Sample open(const std::filesystem::path& file);

  const Design& design() const { return design_; }
  /// Of its first sequence. It points into this sample.
  engine::Proof prove(const ExecutionOptions& options = {}) const;

 private:
  Sources sources_;
  Design design_;
  Design lowered_;
};

/// Up to six mem-tile channels send packets through one arbiter to a buffer that a further
/// channel drains into host memory.
std::string fanInText(int senders, int packets);

/// An array of `columns` by 4 cores. Each column is fed by `transfers` host transfers, and its
/// cores reduce `trips` objects of each transfer to one.
std::string arrayText(int columns, int transfers, std::int64_t trips);

}  // namespace causalcheck::aie::oracle
