#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace causalcheck::driver {

/// A command-line option as data, from which the parser and the help are made.
struct Option {
  enum class Takes : std::uint8_t { Nothing, Text, Number, Path, TwoTexts, RepeatedText };

  /// Without the leading dashes.
  std::string_view name;
  Takes takes = Takes::Text;
  /// What the help calls the value: "FILE", "A B".
  std::string_view placeholder;
  std::string_view help;
  /// The allowed values, separated by `|`, if there is a fixed set.
  std::string_view choices;
};

/// Wrong usage, or an output that cannot be written: exit status 2, and a message on stderr.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The options that were given.
class Arguments {
 public:
  void set(const Option& option, std::vector<std::string> values);
  void erase(const Option& option) { values_.erase(option.name); }

  bool has(const Option& option) const { return values_.contains(option.name); }
  std::span<const std::string> values(const Option& option) const;
  std::optional<std::string_view> text(const Option& option) const;
  /// The files that those of `options` name which take a path.
  std::vector<std::string> paths(std::span<const Option* const> options) const;
  /// Throws `UsageError` for a value that is no number in the range.
  std::optional<std::uint64_t> number(
      const Option& option, std::uint64_t lowest = 0,
      std::uint64_t highest = std::numeric_limits<std::uint64_t>::max()) const;

 private:
  std::map<std::string_view, std::vector<std::string>, std::less<>> values_;
};

}  // namespace causalcheck::driver
