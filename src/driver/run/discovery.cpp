#include "driver/run/discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "causalcheck/diag/rules/input.h"
#include "causalcheck/driver/check.h"
#include "causalcheck/driver/run.h"
#include "causalcheck/support/text.h"
#include "driver/run/options.h"
#include "driver/run/settings_file.h"

namespace causalcheck::driver {
namespace {

constexpr std::string_view kRoutingInfix = ".routing";

class Discoverer {
 public:
  explicit Discoverer(Configurations& configurations) : configurations_(configurations) {}

  void addNamed(const std::string& path) { add({path, configurations_.settingsFor(path)}); }

  void addFound(std::filesystem::path file) {
    if (!syntaxOfPath(file.string())) {
      ++found_.otherFiles;
      return;
    }
    const std::filesystem::path extension = file.extension();
    std::filesystem::path stem = std::filesystem::path(file).replace_extension();
    if (toLower(stem.extension().string()) == kRoutingInfix &&
        isFile(std::filesystem::path(stem).replace_extension(extension))) {
      file = stem.replace_extension(extension);
    }
    Job job{file.string(), configurations_.settingsFor(file.string()), true};
    if (job.settings.isExcluded) return;
    file.replace_extension(std::string(kRoutingInfix) + extension.string());
    if (isFile(file)) job.settings.arguments.set(kRoutingOption, {file.string()});
    add(std::move(job));
  }

  void addDirectory(const std::filesystem::path& directory) {
    std::vector<std::filesystem::path> files;
    using Walk = std::filesystem::recursive_directory_iterator;
    try {
      for (Walk walk(directory); walk != Walk(); ++walk) {
        const std::string name = walk->path().filename().string();
        if (name.starts_with('.') || name == "node_modules") {
          walk.disable_recursion_pending();
        } else if (isFile(walk->path())) {
          files.push_back(walk->path().lexically_normal());
        } else if (configurations_.settingsFor(walk->path().string()).isExcluded) {
          walk.disable_recursion_pending();
        }
      }
    } catch (const std::filesystem::filesystem_error& error) {
      throw UsageError(fmt::format("cannot read all of the directory `{}`: {}", directory.string(),
                                   error.code().message()));
    }
    std::ranges::sort(files);
    for (const std::filesystem::path& file : files) addFound(file);
  }

  Discovery finish() && {
    // A file that serves another as its routing, schedule or baseline is not a design of its own.
    std::set<std::filesystem::path> companions;
    const std::vector<const Option*> options = fileOptions();
    for (const Job& job : found_.jobs) {
      for (const std::string& path : job.settings.arguments.paths(options)) {
        companions.insert(resolvedPath(path));
      }
    }
    std::erase_if(found_.jobs, [&companions](const Job& job) {
      return job.mayBeOther && !companions.empty() && companions.contains(resolvedPath(job.path));
    });
    return std::move(found_);
  }

 private:
  static bool isFile(const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
  }

  void add(Job job) {
    if (seen_.insert(resolvedPath(job.path)).second) found_.jobs.push_back(std::move(job));
  }

  Configurations& configurations_;
  Discovery found_;
  std::set<std::filesystem::path> seen_;
};

/// Whether the value of some `kind` key is, or nearly is, a kind of design.
bool mentionsDesignKind(std::string_view text) {
  std::vector<std::string_view> kinds;
  for (const DesignKind& kind : designKinds()) kinds.push_back(kind.name);
  constexpr std::string_view kKey = "\"kind\"";
  for (std::size_t at = text.find(kKey); at != std::string_view::npos;
       at = text.find(kKey, at + 1)) {
    const std::string_view rest = text.substr(text.find('"', at + kKey.size()) + 1);
    if (nearestName(rest.substr(0, rest.find('"')), kinds)) return true;
  }
  return false;
}

}  // namespace

Discovery discover(std::span<const std::string> paths, const Arguments& commandLine,
                   Configurations& configurations) {
  Discoverer discoverer(configurations);
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (path != "-" && std::filesystem::is_directory(path, ignored)) {
      discoverer.addDirectory(path);
    } else if (path != "-" && commandLine.has(kDiscoverOption)) {
      discoverer.addFound(path);
    } else {
      discoverer.addNamed(path);
    }
  }
  return std::move(discoverer).finish();
}

bool isOtherFile(const FileReport& report) {
  const DesignReport& design = report.designs.front();
  if (!design.unreadable || report.sources->files().empty()) return false;
  const std::string_view text = report.sources->files().front().text();
  // An empty or binary file may be what a failed generator left behind.
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos ||
      text.find('\0') != std::string_view::npos) {
    return false;
  }
  const std::optional<Syntax> syntax = syntaxOfPath(report.path);
  if (syntax == Syntax::Mlir) return toLower(text).find("aie") == std::string::npos;
  if (syntax == Syntax::Dot) return toLower(text).find("digraph") == std::string::npos;
  if (syntax != Syntax::Json || design.kind != "unknown") return false;
  const bool parsesWithoutKind = design.findings.front().rule == &kInputUnreadable;
  return parsesWithoutKind || !mentionsDesignKind(text);
}

}  // namespace causalcheck::driver
