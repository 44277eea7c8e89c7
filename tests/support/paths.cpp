#include <cstdlib>

#include "support/files.h"

// Only this file depends on where the project lies, so the others can be cached across checkouts.
namespace causalcheck::test {

std::filesystem::path projectDirectory() { return PROJECT_DIRECTORY; }

std::filesystem::path causalcheckBinary() { return CAUSALCHECK_BINARY; }

std::filesystem::path corpusDirectory() {
  if (const char* given = std::getenv("CAUSALCHECK_CORPUS")) return given;
  return projectDirectory().parent_path() / "shared" / "corpus";
}

}  // namespace causalcheck::test
