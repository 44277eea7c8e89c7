#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace causalcheck::report {

/// Collects output and hands it on in pieces, so that long output is never held whole.
class TextSink {
 public:
  using Drain = std::function<void(std::string_view piece)>;

  explicit TextSink(Drain drain) : drain_(std::move(drain)) {}

  TextSink& operator+=(std::string_view text) {
    pending_ += text;
    flushIfFull();
    return *this;
  }
  /// For writers that append to a string. They call `flushIfFull` now and then.
  std::string& pending() { return pending_; }
  void flushIfFull() {
    if (pending_.size() >= kPieceBytes) flush();
  }
  /// The owner calls this last.
  void flush() {
    drain_(pending_);
    pending_.clear();
  }

 private:
  static constexpr std::size_t kPieceBytes = std::size_t{1} << 18U;

  Drain drain_;
  std::string pending_;
};

/// Writes some output when it is called.
using TextSource = std::function<void(TextSink& out)>;

}  // namespace causalcheck::report
