#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "input/ptx/lexer.h"

namespace causalcheck::ptx {

/// Gathers `.file` and `.loc`, and ties instructions to source lines once all files are named.
class LineTable {
 public:
  explicit LineTable(SourceFile& file) : file_(&file) {}

  /// Each reads what follows its directive.
  void readFile(Lexer& lexer);
  void readLocation(Lexer& lexer);

  void startFunction();
  /// Says that the instruction belongs to the latest `.loc`.
  void cover(Span instruction);
  void finish();

 private:
  /// File, line and column.
  using Place = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>;
  struct Entry {
    Place place;
    std::optional<std::uint32_t> caller;
    Span instructions;
  };
  std::uint32_t add(Place place, std::optional<std::uint32_t> caller);

  SourceFile* file_;
  std::map<std::uint32_t, std::string_view> files_;
  std::vector<Entry> entries_;
  /// `inlined_at` names only a place; that place's own caller is in its latest `.loc`.
  std::map<Place, std::uint32_t> latest_;
  std::optional<std::uint32_t> current_;
};

}  // namespace causalcheck::ptx
