#pragma once

#include <array>

#include "causalcheck/diag/rule.h"

namespace causalcheck {

inline constexpr Rule kCfgUseNotDominated{
    .id = "cfg-use-not-dominated",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A value is used on a path that skips its definition.",
    .explanation =
        "In SSA form, every path from the entry to a use passes through the value's definition. A "
        "phi uses its input at the end of the predecessor that supplies it. Uses in unreachable "
        "blocks are exempt.",
    .help = "Move the definition to a block that dominates its uses, or merge values with a phi.",
};

inline constexpr Rule kCfgUndefinedValue{
    .id = "cfg-undefined-value",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A value is used, but no block defines it.",
    .explanation = "Every value comes from the `defs` or `phis` of one block of its function.",
    .help = "Correct the name, or define the value. Parameters go in the entry block's `defs`.",
};

inline constexpr Rule kCfgValueRedefined{
    .id = "cfg-value-redefined",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A value is defined more than once.",
    .explanation =
        "In SSA form a name has one definition, also where two would lie on different paths.",
    .help = "Give each definition its own name, and merge them with a phi.",
};

inline constexpr Rule kCfgPhiMismatch{
    .id = "cfg-phi-mismatch",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A phi's inputs disagree with its block's predecessors.",
    .explanation =
        "A phi needs one input for each block that branches to it, reachable or not, and no "
        "others. The entry block can have no phi, since the function starts there with no "
        "predecessor.",
    .help = "Update the phi's inputs whenever an edge into its block is added or removed.",
};

inline constexpr Rule kCfgDivergentBarrier{
    .id = "cfg-divergent-barrier",
    .severity = Severity::Error,
    .property = Property::Convergent,
    .summary = "A thread-dependent branch decides whether a barrier runs.",
    .explanation =
        "The barrier lies between the branch and the place where its paths are sure to meet again. "
        "Some threads can then wait at the barrier while others skip it or come to it less often, "
        "which hangs the group or lets it run on too early. Thread dependence spreads through "
        "operands, through phis that merge the paths of such a branch, and out of loops that "
        "threads leave at different times.",
    .help = "Move the barrier to where the paths have met, or branch on a value all threads share.",
};

inline constexpr Rule kCfgWrongIdom{
    .id = "cfg-wrong-idom",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "An entry of a claimed `idom` array is not the block's immediate dominator.",
    .explanation =
        "The entry block is its own immediate dominator. An unreachable block has none, which is "
        "written as the node count, 4294967295 or null.",
    .help =
        "Correct the program that computed the array. `causalcheck dominators` prints the tree.",
};

inline constexpr Rule kCfgUnreachableBlock{
    .id = "cfg-unreachable-block",
    .severity = Severity::Warning,
    .summary = "No path leads from the entry to a block.",
    .explanation =
        "The block never runs and has no dominator. Its edges do not affect the dominators of "
        "other blocks.",
    .help = "Remove the block, or add the edge that should lead to it.",
};

inline constexpr Rule kCfgIrreducibleLoop{
    .id = "cfg-irreducible-loop",
    .severity = Severity::Note,
    .summary = "A cycle can be entered at more than one block.",
    .explanation =
        "No block of the cycle dominates the others, so it is no natural loop. Loop optimisations "
        "pass it over, and structured targets such as SPIR-V and WebAssembly cannot express it "
        "directly.",
    .help = "Send all entries through one new header, or copy the blocks of the second entry.",
};

inline constexpr Rule kCfgNoExit{
    .id = "cfg-no-exit",
    .severity = Severity::Warning,
    .summary = "A reachable block has no path to an exit.",
    .explanation =
        "An exit is a block without successors. Whatever enters this loop stays in it, which is "
        "right for a persistent kernel or an event loop and a hang anywhere else.",
    .help = "Add an edge out of the loop, unless it is meant to run forever.",
};

inline constexpr std::array kCfgRules{
    &kCfgUseNotDominated,  &kCfgUndefinedValue,   &kCfgValueRedefined,
    &kCfgPhiMismatch,      &kCfgDivergentBarrier, &kCfgWrongIdom,
    &kCfgUnreachableBlock, &kCfgIrreducibleLoop,  &kCfgNoExit,
};

}  // namespace causalcheck
