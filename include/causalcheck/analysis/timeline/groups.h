#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace causalcheck::timeline {

/// The ids 0 to `count` - 1, sorted into numbered groups in two flat arrays.
template <class IdType>
class Groups {
 public:
  Groups() = default;
  template <class GroupOf>
  Groups(std::size_t count, std::size_t groupCount, GroupOf groupOf)
      : starts_(groupCount + 2), ids_(count) {
    for (std::uint32_t id = 0; id < count; ++id) ++starts_[groupOf(IdType(id)) + std::size_t{2}];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::uint32_t id = 0; id < count; ++id) {
      ids_[starts_[groupOf(IdType(id)) + std::size_t{1}]++] = IdType(id);
    }
  }

  std::span<const IdType> operator[](std::size_t group) const {
    return std::span(ids_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }
  std::span<IdType> operator[](std::size_t group) {
    return std::span(ids_).subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<IdType> ids_;
};

}  // namespace causalcheck::timeline
