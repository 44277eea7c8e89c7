#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "causalcheck/model/ptx.h"

namespace causalcheck::ptx {

/// The names in force at one point of a file. An inner block hides the names of those around it.
class Names {
 public:
  Names() { open(); }

  void open() { blocks_.emplace_back(); }
  void close();
  std::size_t depth() const { return blocks_.size(); }

  void declare(std::string_view name, Operand::Kind kind, std::uint32_t index);
  /// `%r<100>`. A register gets its number when it is first used, so a huge count costs nothing.
  void declareRegisters(std::string_view prefix, std::uint32_t count);

  /// Gives `operand` the kind and index of its name. False if nothing has that name.
  bool resolve(Operand& operand, Function& function);
  /// The label of this name in the innermost block itself.
  std::optional<std::uint32_t> ownLabel(std::string_view name) const;

 private:
  struct Meaning {
    std::size_t depth = 0;
    Operand::Kind kind = Operand::Kind::Register;
    /// For a range of registers, its size.
    std::uint32_t index = 0;
    std::unordered_map<std::uint32_t, std::uint32_t> used;
  };
  using Meanings = std::vector<Meaning>;

  std::unordered_map<std::string_view, Meanings> single_;
  std::unordered_map<std::string_view, Meanings> ranges_;
  /// For each open block, the lists that it has added to.
  std::vector<std::vector<Meanings*>> blocks_;
};

}  // namespace causalcheck::ptx
