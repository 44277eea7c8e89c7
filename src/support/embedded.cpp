#include "causalcheck/support/embedded.h"

namespace causalcheck {

const EmbeddedFile* findEmbeddedFile(std::string_view prefix) {
  for (const EmbeddedFile& file : embeddedFiles()) {
    if (file.path.starts_with(prefix)) return &file;
  }
  return nullptr;
}

}  // namespace causalcheck
