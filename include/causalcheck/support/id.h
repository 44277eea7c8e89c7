#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace causalcheck {

/// An index that only fits its own table. Absence is `std::optional`, never a reserved value.
template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(std::size_t index) : index_(static_cast<std::uint32_t>(index)) {}
  constexpr std::uint32_t index() const { return index_; }
  friend constexpr auto operator<=>(Id, Id) = default;

 private:
  std::uint32_t index_ = 0;
};

/// The ids 0 to `count` - 1, for range-for loops.
template <class IdType>
class IdRange {
 public:
  struct Iterator {
    std::size_t index;
    IdType operator*() const { return IdType(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };
  explicit IdRange(std::size_t count) : count_(count) {}
  Iterator begin() const { return {0}; }
  Iterator end() const { return {count_}; }

 private:
  std::size_t count_;
};

/// A vector that is indexed by one kind of id.
template <class IdType, class T>
class IdVector : private std::vector<T> {
  using Base = std::vector<T>;

 public:
  using Base::assign, Base::clear, Base::reserve, Base::resize;
  using Base::back, Base::begin, Base::empty, Base::end, Base::size;
  using Base::Base;
  using typename Base::const_iterator, typename Base::iterator, typename Base::value_type;

  decltype(auto) operator[](IdType id) { return Base::operator[](id.index()); }
  decltype(auto) operator[](IdType id) const { return Base::operator[](id.index()); }
  IdType add(T value) {
    Base::push_back(std::move(value));
    return IdType(size() - 1);
  }
  IdRange<IdType> ids() const { return IdRange<IdType>(size()); }
  const Base& values() const { return *this; }
  friend bool operator==(const IdVector& a, const IdVector& b) { return a.values() == b.values(); }
};

}  // namespace causalcheck
