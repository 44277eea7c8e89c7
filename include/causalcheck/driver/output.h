#pragma once

#include <cstdio>
#include <string>
#include <string_view>

#include "causalcheck/report/text_sink.h"

// Each write throws `UsageError` if it fails.
namespace causalcheck::driver {

/// Replaces the file in one step, so that a failure leaves the old one whole.
void replaceFile(const std::string& path, std::string_view text);
void replaceFile(const std::string& path, const report::TextSource& source);
/// A reader that has closed its pipe, like `head`, has seen enough; that is no failure.
void writeStream(std::FILE* stream, std::string_view text);
void writeStream(std::FILE* stream, const report::TextSource& source);

/// True for a terminal that is not dumb.
bool isTerminal(std::FILE* stream);
/// True for a terminal, unless NO_COLOR is set.
bool wantsColour(std::FILE* stream);

}  // namespace causalcheck::driver
