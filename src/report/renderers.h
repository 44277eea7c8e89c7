#pragma once

#include <string>

#include "report/listing.h"

namespace causalcheck::report {

/// SARIF 2.1.0, within what GitHub code scanning requires and accepts.
std::string renderSarif(const Listing& listing);
/// Workflow commands that GitHub Actions shows as annotations, then a summary line.
std::string renderGithub(const Listing& listing);
/// JUnit XML: a suite for each input and a case for each entry.
std::string renderJunit(const Listing& listing);
/// GitLab's code quality report.
std::string renderGitlab(const Listing& listing);
/// One page that holds its own style, script and data.
std::string renderHtml(const Listing& listing);

}  // namespace causalcheck::report
