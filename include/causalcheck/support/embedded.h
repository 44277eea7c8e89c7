#pragma once

#include <span>
#include <string_view>

namespace causalcheck {

/// A file of the project that is compiled into the program, such as "schemas/cfg.schema.json".
struct EmbeddedFile {
  std::string_view path;
  std::string_view text;
};

std::span<const EmbeddedFile> embeddedFiles();
/// The first file whose path starts with `prefix`, or null.
const EmbeddedFile* findEmbeddedFile(std::string_view prefix);

}  // namespace causalcheck
