#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/driver/input.h"

namespace causalcheck::driver {
namespace {

constexpr std::size_t kLargestFile = std::size_t{1} << 30U;

[[noreturn]] void failReading(const std::string& path) {
  throw InputError(
      kInputUnreadable, {},
      fmt::format("cannot read `{}`: {}", path, std::generic_category().message(errno)),
      "Check the path and its permissions.");
}

void checkSize(const std::string& path, std::size_t size) {
  if (size > kLargestFile) {
    throw InputError(kInputLimit, {}, fmt::format("`{}` is larger than the limit of 1 GiB", path));
  }
}

std::string readAll(std::FILE* stream, const std::string& path) {
  struct stat status {};
  if (fstat(fileno(stream), &status) != 0) failReading(path);
  checkSize(path, static_cast<std::size_t>(status.st_size));
  std::string text;
  // A pipe states no size, so it is read in growing pieces.
  std::size_t piece = static_cast<std::size_t>(status.st_size) + 1;
  for (; std::feof(stream) == 0; piece = text.size() + 1) {
    const std::size_t filled = text.size();
    text.resize(std::min(filled + piece, kLargestFile + 1));
    text.resize(filled + std::fread(&text[filled], 1, text.size() - filled, stream));
    if (std::ferror(stream) != 0) failReading(path);
    checkSize(path, text.size());
  }
  return text;
}

void refuseUnlessText(const SourceFile& file) {
  const std::string_view text = file.text();
  const auto refuse = [&file](std::string_view what, std::string help, std::size_t offset = 0) {
    throw InputError(kInputUnreadable, file.span(offset, offset),
                     fmt::format("`{}` is {}", file.path(), what), std::move(help));
  };
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    refuse("UTF-16 text",
           "Save it as UTF-8. In PowerShell, write it with `Out-File -Encoding utf8`.");
  }
  if (text.starts_with("ML\xEFR")) {
    refuse("MLIR bytecode", "Print it as text, with `aie-opt FILE -o FILE.mlir`.");
  }
  if (text.starts_with("\177ELF")) {
    refuse("an ELF binary, such as a cubin",
           "Pass PTX, from `nvcc -ptx -lineinfo` or `cuobjdump --dump-ptx`.");
  }
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    refuse("not UTF-8 text: it holds a NUL byte", {}, zero);
  }
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    refuse("empty", "Check the step that should have written it.");
  }
}

}  // namespace

SourceFile& readSource(Sources& sources, const std::string& path) {
  std::string text;
  if (path == "-") {
    text = readAll(stdin, path);
  } else {
    const auto close = [](std::FILE* stream) { static_cast<void>(std::fclose(stream)); };
    const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(path.c_str(), "rb"));
    if (!stream) failReading(path);
    text = readAll(stream.get(), path);
  }
  SourceFile& file = sources.add(path == "-" ? "<stdin>" : path, std::move(text));
  refuseUnlessText(file);
  return file;
}

}  // namespace causalcheck::driver
