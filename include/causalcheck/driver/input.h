#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "causalcheck/input/json/document.h"
#include "causalcheck/support/source.h"

namespace causalcheck::driver {

enum class Syntax : std::uint8_t { Json, Mlir, Ptx, Dot };

/// One file that has been read and recognised, but not yet loaded into a model.
class Input {
 public:
  /// Reads `path` (`-` is standard input) into `sources`. Throws `InputError`.
  static Input open(Sources& sources, const std::string& path);
  /// Recognises text that is in memory already. Throws `InputError`.
  Input(Sources& sources, SourceFile& file);

  /// Pass this to `open` for a companion file, such as a routing, so that findings can cite both.
  Sources& sources() const { return *sources_; }
  SourceFile& file() const { return *file_; }
  Syntax syntax() const { return syntax_; }
  /// "cfg", "aie" and so on; empty for JSON without a `kind`.
  std::string_view kind() const { return kind_; }
  /// Hands over the parsed JSON, so that `load(*input.takeJson())` frees it before the analysis.
  std::unique_ptr<json::Document> takeJson() { return std::move(json_); }
  /// The name for a design that has none: the file's name without its extension.
  std::string defaultName() const;

 private:
  Sources* sources_;
  SourceFile* file_;
  Syntax syntax_;
  std::string_view kind_;
  std::unique_ptr<json::Document> json_;
};

/// The syntax that the extension of `path` stands for, in any letter case.
std::optional<Syntax> syntaxOfPath(std::string_view path);

/// Reads a file's text into `sources`. Throws `InputError` if it is unreadable or is not text.
SourceFile& readSource(Sources& sources, const std::string& path);

}  // namespace causalcheck::driver
