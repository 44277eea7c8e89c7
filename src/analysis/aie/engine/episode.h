#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "causalcheck/analysis/aie/execution_options.h"
#include "causalcheck/model/aie/design.h"

namespace causalcheck::aie::engine {

/// A stretch of one program: the ops `first` to `last` - 1 of its entry body.
struct Part {
  /// What the caller gave for one of the program's arguments.
  struct Binding {
    std::optional<std::int64_t> value;
    /// Memory of the calling design, from `offset` bytes on.
    const Buffer* buffer = nullptr;
    std::optional<std::int64_t> offset;
  };

  /// The design whose ids the program uses.
  const Design* owner = nullptr;
  const Program* program = nullptr;
  std::size_t first = 0;
  std::size_t last = 0;
  std::vector<Binding> bindings;

  /// All of `program`, with the scalars that `options` names.
  static Part whole(const Design& owner, const Program& program, const ExecutionOptions& options);
};

/// What the host does to one configuration, from the moment it is loaded.
struct Episode {
  const Design* design = nullptr;
  /// Null where a host program outside the design drives it.
  const Sequence* sequence = nullptr;
  std::vector<Part> host;
  /// The sequence loads no configuration, so a further dispatch finds what this one leaves.
  bool keepsState = true;
};

/// Cuts a sequence wherever it loads a configuration, and inlines the sequences that it runs.
/// `designs` are the lowered designs of the file. A load or run that cannot be followed stays in
/// its part, where it stops the host as something unknown.
std::vector<Episode> episodesOf(const Design& design, const Sequence& sequence,
                                std::span<const Design* const> designs,
                                const ExecutionOptions& options);

}  // namespace causalcheck::aie::engine
