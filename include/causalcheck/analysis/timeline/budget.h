#pragma once

#include <cstdint>
#include <stdexcept>

namespace causalcheck::timeline {

/// A question cost too much to answer. The text says which, as the reason for "undecided".
class BudgetSpent : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Bounds work that is linear on real programs, but can be quadratic.
class Budget {
 public:
  Budget(std::uint64_t steps, const char* reason) : left_(steps), reason_(reason) {}
  void spend(std::uint64_t steps) {
    if (steps > left_) {
      left_ = 0;
      throw BudgetSpent(reason_);
    }
    left_ -= steps;
  }
  std::uint64_t left() const { return left_; }

 private:
  std::uint64_t left_;
  const char* reason_;
};

}  // namespace causalcheck::timeline
