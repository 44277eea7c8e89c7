#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "causalcheck/diag/design_report.h"
#include "causalcheck/report/location.h"

namespace causalcheck::report {

/// One thing that a report tells about a design.
struct Entry {
  enum class Kind : std::uint8_t { Unreadable, Undecided, Found, Suppressed };

  Kind kind = Kind::Found;
  const FileReport* file = nullptr;
  const DesignReport* design = nullptr;
  const Finding* finding = nullptr;
  /// Null unless `kind` is `Suppressed`.
  const Suppressed* suppression = nullptr;
  /// Made of the path, design, rule and subjects, so it stays the same when lines move. A number
  /// at its end tells apart the entries that agree in all four.
  std::string fingerprint;
};

/// All that a run has to tell, as one list.
///
/// CI systems know only findings, and take their absence for a pass. So an undecided property is
/// listed as a warning of the rule `undecided`, and an unreadable input has at least one error.
class Listing {
 public:
  /// An empty `root` is the working directory.
  Listing(std::span<const FileReport> files, const std::string& root);
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  std::span<const FileReport> files() const { return files_; }
  std::span<const Entry> entries() const { return entries_; }
  std::span<const Entry> entriesOf(const DesignReport& design) const;

  /// Relative to the root, with symbolic links resolved; absolute for a file outside the root.
  const std::string& pathOf(std::string_view file) const;
  /// "3 designs: 1 clean, 2 faulty; 2 errors". It holds none of the user's text.
  std::string summary() const;

 private:
  void addDesign(const FileReport& file, const DesignReport& design);
  void add(Entry entry);

  std::span<const FileReport> files_;
  std::filesystem::path root_;
  std::vector<Entry> entries_;
  std::deque<Finding> standIns_;
  std::map<const DesignReport*, std::pair<std::size_t, std::size_t>> ranges_;
  std::map<std::uint64_t, std::uint32_t> timesSeen_;
  mutable std::map<std::string, std::string, std::less<>> paths_;
};

/// " (from design.py:12:5)" for a place in generated text, or else nothing.
std::string originRemark(const Location& location);
/// The message with the user's own source place, for formats that show a single line.
std::string headlineOf(const Entry& entry);
/// What the text report prints below the message: excerpts, witness and help.
std::string detailsOf(const Entry& entry);

}  // namespace causalcheck::report
