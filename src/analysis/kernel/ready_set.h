#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace causalcheck::kernel {

/// A priority queue of distinct numbers below a bound, in at most six steps an operation.
///
/// It is a tree of bit sets: a bit is set if the word below it is not zero.
class ReadySet {
 public:
  explicit ReadySet(std::size_t bound) {
    std::size_t total = 0;
    do {
      bound = bound / kBits + 1;
      firstWord_[levels_++] = total;
      total += bound;
    } while (bound > 1);
    words_.resize(total);
  }

  bool empty() const { return words_.back() == 0; }

  void insert(std::size_t number) {
    for (std::size_t level = 0; level < levels_; ++level, number /= kBits) {
      words_[firstWord_[level] + number / kBits] |= std::uint64_t{1} << (number % kBits);
    }
  }

  std::size_t takeLowest() {
    std::size_t lowest = 0;
    for (std::size_t level = levels_; level-- > 0;) {
      const int bit = std::countr_zero(words_[firstWord_[level] + lowest]);
      lowest = lowest * kBits + static_cast<std::size_t>(bit);
    }
    for (std::size_t level = 0, number = lowest; level < levels_; ++level, number /= kBits) {
      std::uint64_t& word = words_[firstWord_[level] + number / kBits];
      word &= word - 1;
      if (word != 0) break;
    }
    return lowest;
  }

 private:
  static constexpr std::size_t kBits = 64;
  std::vector<std::uint64_t> words_;
  std::array<std::size_t, 6> firstWord_{};
  std::size_t levels_ = 0;
};

}  // namespace causalcheck::kernel
