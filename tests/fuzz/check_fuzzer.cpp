// Feeds arbitrary text of one syntax through its reader, the analyses, the views and the reports.
#include <algorithm>
#include <cstdint>

#include "causalcheck/driver/check.h"
#include "causalcheck/report/formats.h"
#include "causalcheck/support/split.h"

namespace causalcheck {
namespace {

/// Small budgets, so that time goes into new inputs rather than long searches.
driver::Arguments quickArguments() {
  driver::Arguments arguments;
  for (const driver::DesignKind& kind : driver::designKinds()) {
    for (const driver::Option* option : kind.checkOptions) {
      if (option->name.ends_with("-steps")) arguments.set(*option, {"20000"});
      if (option->name.ends_with("-states")) arguments.set(*option, {"200"});
    }
  }
  return arguments;
}

void runView(const std::string& path, const std::string& text, const driver::Arguments& arguments) {
  Sources sources;
  driver::Input input(sources, sources.add(path, text));
  const std::size_t choice = text.size() % 4;
  if (choice == 3) {
    driver::kindOf(input).convert(input, arguments);
    return;
  }
  for (const driver::DesignKind& kind : driver::designKinds()) {
    for (const driver::ViewCommand& view : kind.views) {
      if (std::ranges::count(view.kinds, input.kind()) == 0) continue;
      const std::size_t formats = split(view.formats, "|").size();
      const driver::ViewResult result =
          view.run(input, arguments, static_cast<driver::ViewFormat>(choice % formats));
      if (result.stream) {
        report::TextSink sink([](std::string_view /*text*/) {});
        result.stream(sink);
      }
      return;
    }
  }
}

void fuzz(const std::string& text) {
  static const driver::Arguments arguments = quickArguments();
  static const std::vector<std::string_view> formats = split(report::kFormatNames, "|");
  const std::string path = "input." FUZZ_EXTENSION;
  const FileReport report = driver::checkInMemory(path, text, arguments);
  report::render(formats[text.size() % formats.size()], {&report, 1}, {.root = "/"});
  if (report.designs.front().unreadable) return;
  try {
    runView(path, text, arguments);
  } catch (const InputError&) {
    // A view may refuse what `check` only reports on.
  }
}

}  // namespace
}  // namespace causalcheck

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    causalcheck::fuzz(std::string(data, data + size));
  } catch (const causalcheck::driver::UsageError&) {
    // The program turns this into a message.
  }
  return 0;
}
