#include "analysis/aie/engine/episode.h"

#include <algorithm>

namespace causalcheck::aie::engine {
namespace {

/// Sequences that run each other are followed this far, and for this many ops in all.
constexpr int kDeepestRun = 8;
constexpr std::size_t kMostParts = 100'000;

class EpisodeCutter {
 public:
  EpisodeCutter(const Design& design, const Sequence& sequence,
                std::span<const Design* const> designs, const ExecutionOptions& options)
      : designs_(designs), options_(options), episodes_{{&design, &sequence}} {}

  std::vector<Episode> cut(const Part& whole) && {
    follow(whole, 0);
    if (episodes_.size() > 1) {
      std::erase_if(episodes_, [](const Episode& episode) { return episode.host.empty(); });
      for (Episode& episode : episodes_) episode.keepsState = false;
    }
    return std::move(episodes_);
  }

 private:
  void follow(const Part& whole, int depth) {
    const Body& body = whole.program->bodies[Program::kEntry];
    Part stretch = whole;
    for (std::size_t at = 0; at != body.size() && parts_ < kMostParts; ++at) {
      const auto* load = body[at].as<op::LoadDevice>();
      const auto* run = body[at].as<op::RunSequence>();
      const Design* loaded = load != nullptr ? findDesign(load->device) : nullptr;
      const std::optional<Part> callee =
          run != nullptr && depth < kDeepestRun ? calleeOf(*run, whole) : std::nullopt;
      if (loaded == nullptr && !callee) continue;
      stretch.last = at;
      append(stretch);
      stretch.first = at + 1;
      if (callee) {
        follow(*callee, depth + 1);
      } else if (!load->skippedIfCurrent || loaded != episodes_.back().design) {
        episodes_.push_back({loaded, episodes_.front().sequence});
      }
    }
    stretch.last = body.size();
    append(stretch);
  }

  void append(const Part& stretch) {
    ++parts_;
    if (stretch.first != stretch.last) episodes_.back().host.push_back(stretch);
  }

  const Design* findDesign(std::string_view name) const {
    const auto found = std::ranges::find(designs_, name, &Design::name);
    return found == designs_.end() ? nullptr : *found;
  }

  std::optional<Part> calleeOf(const op::RunSequence& run, const Part& caller) const {
    const Design* owner = run.device.empty() ? episodes_.back().design : findDesign(run.device);
    if (owner == nullptr) return std::nullopt;
    const auto sequence = std::ranges::find(owner->sequences, run.sequence, &Sequence::name);
    if (sequence == owner->sequences.end()) return std::nullopt;
    Part callee = Part::whole(*owner, sequence->program, options_);
    for (std::size_t at = 0; at != std::min(run.arguments.size(), callee.bindings.size()); ++at) {
      callee.bindings[at] = bind(run.arguments[at], caller);
    }
    return callee;
  }

  static Part::Binding bind(const op::RunSequence::Argument& given, const Part& caller) {
    Part::Binding binding{.value = given.value.constant()};
    const std::optional<BufferId> buffer =
        given.memory ? given.memory->buffer.buffer() : std::nullopt;
    if (buffer) {
      binding.buffer = &caller.owner->buffers[*buffer];
      binding.offset = given.memory->offset.constant();
    }
    for (std::size_t at = 0; at != caller.bindings.size(); ++at) {
      const Argument& argument = caller.program->arguments[at];
      const Part::Binding& outer = caller.bindings[at];
      if (argument.variable && argument.variable == given.value.variable()) return outer;
      if (!buffer || argument.buffer != buffer || outer.buffer == nullptr) continue;
      binding.buffer = outer.buffer;
      binding.offset = binding.offset && outer.offset
                           ? evaluate(Operator::Add, *binding.offset, *outer.offset, 64)
                           : std::nullopt;
    }
    return binding;
  }

  std::span<const Design* const> designs_;
  const ExecutionOptions& options_;
  std::vector<Episode> episodes_;
  std::size_t parts_ = 0;
};

}  // namespace

Part Part::whole(const Design& owner, const Program& program, const ExecutionOptions& options) {
  Part part{&owner, &program, 0, program.bodies[Program::kEntry].size()};
  for (const Argument& argument : program.arguments) {
    const auto given = options.parameters.find(argument.name);
    Binding& binding = part.bindings.emplace_back();
    if (given != options.parameters.end()) binding.value = given->second;
  }
  return part;
}

std::vector<Episode> episodesOf(const Design& design, const Sequence& sequence,
                                std::span<const Design* const> designs,
                                const ExecutionOptions& options) {
  return EpisodeCutter(design, sequence, designs, options)
      .cut(Part::whole(design, sequence.program, options));
}

}  // namespace causalcheck::aie::engine
