#pragma once

#include <cstddef>
#include <map>
#include <vector>

#include "causalcheck/diag/finding.h"
#include "causalcheck/model/kernel.h"

namespace causalcheck::kernel {

/// Collects one finding per cause. Past a limit, a rule's further causes share one finding, so a
/// shuffled kernel does not take a hundred times its own memory.
class FindingList {
 public:
  static constexpr std::size_t kMaxPerRule = 5000;

  explicit FindingList(const Kernel& kernel) : kernel_(&kernel) {}

  /// A new finding at `span` for the caller to fill in, or null if this occurrence was counted in
  /// an earlier one. The pointer is valid until the next call.
  Finding* open(const Rule& rule, OpId cause, Span span, Certainty certainty = Certainty::Always);
  /// The same at `op`, with `op` and `other` as its subjects and a note at `other`.
  Finding* openPair(const Rule& rule, OpId op, OpId other);

  std::size_t size() const { return findings_.size(); }
  std::vector<Finding> take() && { return std::move(findings_); }

 private:
  struct Listed {
    std::map<OpId, std::size_t> byCause;
    std::optional<std::size_t> rest;
  };
  const Kernel* kernel_;
  std::vector<Finding> findings_;
  std::map<const Rule*, Listed> listed_;
};

std::vector<std::string> namesOf(const Kernel& kernel, std::initializer_list<OpId> ops);

}  // namespace causalcheck::kernel
