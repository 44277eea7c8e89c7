#pragma once

#include <array>
#include <memory>

#include "analysis/ptx/values/terms.h"
#include "causalcheck/support/lanes.h"

namespace causalcheck::ptx {

using LaneValues = std::array<Value, kLanesPerWarp>;

inline bool isAlike(const LaneValues& values, LaneMask lanes) {
  for (const std::uint32_t lane : EachLane{lanes}) {
    if (values[lane] != values[lowestLane(lanes)]) return false;
  }
  return true;
}

/// One register of a warp. Invariant: it holds one value for all lanes whenever they are equal.
class Register {
 public:
  Value operator[](std::uint32_t lane) const { return each_ ? (*each_)[lane] : all_; }
  /// Unknown values count as equal here, although the threads' own values may differ.
  bool isUniform() const { return !each_; }
  bool isUniformOn(LaneMask lanes) const { return !each_ || isAlike(*each_, lanes); }

  void set(LaneMask lanes, Value value) {
    if (lanes == kAllLanes || (!each_ && value == all_)) {
      all_ = value;
      each_.reset();
      return;
    }
    LaneValues values;
    values.fill(value);
    set(lanes, values);
  }

  void set(LaneMask lanes, const LaneValues& values) {
    if (!each_) {
      each_ = std::make_shared<LaneValues>();
      each_->fill(all_);
    } else if (each_.use_count() > 1) {
      each_ = std::make_shared<LaneValues>(*each_);
    }
    for (const std::uint32_t lane : EachLane{lanes}) (*each_)[lane] = values[lane];
    if (!isAlike(*each_, kAllLanes)) return;
    all_ = each_->front();
    each_.reset();
  }

  bool operator==(const Register& other) const {
    if (each_ && other.each_) return *each_ == *other.each_;
    return !each_ && !other.each_ && all_ == other.all_;
  }

 private:
  Value all_ = kUnknown;
  /// Shared between paths, and copied before a change.
  std::shared_ptr<LaneValues> each_;
};

}  // namespace causalcheck::ptx
