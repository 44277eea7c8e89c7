#include "oracles/aie_engine/promela.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/files.h"
#include "support/process.h"

namespace causalcheck::aie::oracle {
namespace {

/// SPIN limits the length of a `d_step`.
constexpr std::size_t kCommandsPerStep = 150;

std::string textOf(const Guard& guard) {
  switch (guard.kind) {
    case Guard::Kind::Equals: return fmt::format("v{} == {}", guard.subject, guard.value);
    case Guard::Kind::AtLeast: return fmt::format("v{} >= {}", guard.subject, guard.value);
    case Guard::Kind::Below: return fmt::format("v{} < {}", guard.subject, guard.value);
    case Guard::Kind::HasRoom: return fmt::format("len(q{}) < {}", guard.subject, guard.value);
    case Guard::Kind::FrontIs: break;
  }
  return fmt::format("q{}?[{}]", guard.subject, guard.value);
}

std::string textOf(const Effect& effect) {
  switch (effect.kind) {
    case Effect::Kind::Set: return fmt::format("v{} = {}", effect.subject, effect.value);
    case Effect::Kind::Add: return fmt::format("v{0} = v{0} + ({1})", effect.subject, effect.value);
    case Effect::Kind::Push: return fmt::format("q{}!{}", effect.subject, effect.value);
    case Effect::Kind::Pop: break;
  }
  return fmt::format("q{}?_", effect.subject);
}

std::string textOf(const Command& command) {
  std::string text = "(";
  for (const Guard& guard : command.guards)
    text += (text.size() == 1 ? "" : " && ") + textOf(guard);
  text += ") ->";
  for (const Effect& effect : command.effects) text += " " + textOf(effect) + ";";
  return text;
}

}  // namespace

std::string promelaOf(const Rules& rules) {
  std::string text = "bool moved;\n";
  for (std::size_t at = 0; at != rules.initial.size(); ++at) {
    text += fmt::format("int v{} = {};\n", at, rules.initial[at]);
  }
  for (std::size_t at = 0; at != rules.buffers.size(); ++at) {
    text += fmt::format("chan q{} = [{}] of {{ byte }};\n", at, rules.buffers[at]);
  }
  std::map<engine::AgentId, std::vector<const Command*>> forced;
  std::string choices;
  for (const Command& command : rules.commands) {
    if (command.isChoice) {
      choices += fmt::format("    :: d_step {{ {} }}\n", textOf(command));
    } else {
      forced[command.agent].push_back(&command);
    }
  }
  text += "active proctype network() {\n  do\n  :: atomic {\n    do\n    :: moved = false;\n";
  for (const auto& [agent, commands] : forced) {
    for (std::size_t first = 0; first < commands.size(); first += kCommandsPerStep) {
      text += "      d_step { do\n";
      for (std::size_t at = first; at != std::min(commands.size(), first + kCommandsPerStep);
           ++at) {
        text += fmt::format("      :: {} moved = true\n", textOf(*commands[at]));
      }
      text += "      :: else -> break\n      od; skip };\n";
    }
  }
  text += "      if :: moved :: else -> break fi\n    od;\n    if\n" + choices;
  return text + fmt::format("    :: else -> assert({}); break\n    fi }}\n  od\n}}\n",
                            textOf(rules.hostHasEnded));
}

std::optional<SpinRun> runSpin(const std::string& promela, const std::string& optimisation,
                               int seconds) {
  const test::ScratchDirectory directory;
  directory.write("network.pml", promela);
  const auto run = [&](std::vector<std::string> command) {
    command.insert(command.begin(), {"env", "-C", directory.path().string()});
    return test::runProcess(command);
  };
  const test::ProcessResult generated = run({"spin", "-a", "network.pml"});
  if (generated.status != 0) return std::nullopt;
  const test::ProcessResult compiled =
      run({"cc", optimisation, "-w", "-DSAFETY", "-DNOFAIR", "-DNOBOUNDCHECK", "-DVECTORSZ=16384",
           "-o", "pan", "pan.c"});
  if (compiled.status != 0) return std::nullopt;
  const test::ProcessResult searched =
      run({"timeout", std::to_string(seconds), "./pan", "-n", "-w18", "-m1000000"});
  const bool hangs = searched.out.find("assertion violated (") != std::string::npos ||
                     searched.out.find("assertion violated  (") != std::string::npos;
  const bool isComplete = searched.out.find("errors: 0") != std::string::npos &&
                          searched.out.find("too small") == std::string::npos;
  if (searched.status != 0 || (!hangs && !isComplete)) return std::nullopt;
  return SpinRun{hangs, generated.cpuSeconds + compiled.cpuSeconds, searched.cpuSeconds};
}

}  // namespace causalcheck::aie::oracle
