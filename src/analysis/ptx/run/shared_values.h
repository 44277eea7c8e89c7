#pragma once

#include <cstdint>
#include <map>

#include "analysis/ptx/values/terms.h"

namespace causalcheck::ptx {

/// What is known of the contents of shared memory. Numbers are kept byte by byte; a symbolic value
/// survives only if it is read just as it was written.
class SharedValues {
 public:
  struct Cell {
    Value value;
    std::uint32_t bytes = 0;
  };

  /// `bytes` is at most 8.
  void store(std::int64_t address, std::uint32_t bytes, Value value);
  Value load(std::int64_t address, std::uint32_t bytes) const;
  void forget(std::int64_t begin, std::int64_t end);

  /// They do not overlap.
  std::map<std::int64_t, Cell>& cells() { return cells_; }

 private:
  std::map<std::int64_t, Cell> cells_;
};

}  // namespace causalcheck::ptx
