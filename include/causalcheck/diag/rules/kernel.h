#pragma once

#include <array>

#include "causalcheck/diag/rule.h"

namespace causalcheck {

inline constexpr Rule kKernelUnbalancedScope{
    .id = "kernel-unbalanced-scope",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A loop or an if is not closed, or a closer does not match its opener.",
    .explanation =
        "Each `loop` needs an `end_loop` and each `if` an `end_if`, properly nested. Only the "
        "first fault is reported, since it puts all later closers out of step.",
    .help = "Add, remove or correct the closer.",
};

inline constexpr Rule kKernelForwardReference{
    .id = "kernel-forward-reference",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "An op uses a value that is defined later in the kernel.",
    .explanation =
        "Ops run in the order of `ops`, so the value does not exist yet. To have a reordering "
        "judged, keep `ops` as it was and give the new order as a schedule.",
    .help = "Define the value ahead of its first user.",
};

inline constexpr Rule kKernelOperandNotVisible{
    .id = "kernel-operand-not-visible",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "An op uses a value from a scope that has ended.",
    .explanation =
        "A value is visible in its own scope and those within it. A loop's counter is visible only "
        "in its body.",
    .help = "Define the value in an enclosing scope, or pass it out through a register storage.",
};

inline constexpr Rule kKernelNotAValue{
    .id = "kernel-not-a-value",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "An operand is an op that gives no value.",
    .explanation =
        "A `store`, `barrier`, `if`, `end_loop` or `end_if` has an id so that schedules can name "
        "it, but no result.",
    .help = "Name the op whose result you mean.",
};

inline constexpr Rule kKernelBadTarget{
    .id = "kernel-bad-target",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A load or store targets something that is not memory.",
    .explanation = "The first operand of a `load` or `store` must be a `param` or a `storage`.",
    .help =
        "Give the operands as source, index for a load and as destination, value, index for a "
        "store.",
};

inline constexpr Rule kKernelReadOnlyStore{
    .id = "kernel-read-only-store",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A store writes to a read-only param.",
    .explanation =
        "Loads of `global` and `variable` params may be cached and moved across barriers, which is "
        "only right if nothing writes them.",
    .help = "Declare the param as `global_mut`, or store elsewhere.",
};

inline constexpr Rule kKernelNoStore{
    .id = "kernel-no-store",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A kernel has no store.",
    .explanation =
        "Stores are how a kernel gives its results, so a pass has most likely removed too much.",
    .help = "Store the result to a `global_mut` param.",
};

inline constexpr Rule kKernelDuplicateAxis{
    .id = "kernel-duplicate-axis",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "Two group ranges, or two local ranges, have the same axis.",
    .explanation =
        "Each axis of the launch has one length and one index. A `group` and a `local` range may "
        "share an axis.",
    .help = "Use the existing range, or another axis.",
};

inline constexpr Rule kKernelBadWarpRange{
    .id = "kernel-bad-warp-range",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A warp range does not refer to a local range of its own axis.",
    .explanation =
        "A `warp` range is derived from the thread index on its axis, so its operand must be that "
        "`local` range.",
    .help = "Give it the `local` range of the same axis as its operand.",
};

inline constexpr Rule kKernelTypeMismatch{
    .id = "kernel-type-mismatch",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "An operand has the wrong type.",
    .explanation =
        "Indices, lengths and trip counts are integers, conditions are booleans, an access has the "
        "type of its target, and the operands of a `binary`, `mad` or `stack` agree. Only types "
        "that follow from `type` keys are checked.",
    .help = "Insert a `cast`, or correct the `type`.",
};

inline constexpr Rule kKernelNotAPermutation{
    .id = "kernel-not-a-permutation",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule leaves out an op, repeats one or names an unknown one.",
    .explanation =
        "A schedule lists every op of the kernel exactly once, including params and closers. "
        "Nothing else is judged until it does.",
    .help = "List each id once. If a pass adds or removes ops, judge only its reordering step.",
};

inline constexpr Rule kKernelNesting{
    .id = "kernel-nesting",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule gives a loop or an if another closer or another parent.",
    .explanation =
        "Whole blocks may change places within their scope, but must nest as they did. Which scope "
        "each op is in is not judged until the nesting is right.",
    .help = "Move a block as a whole, and keep it in its parent.",
};

inline constexpr Rule kKernelUseBeforeDef{
    .id = "kernel-use-before-def",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule runs an op before one of its operands.",
    .explanation = "The value does not exist yet when it is needed.",
    .help = "Move the operands along with the op, or leave it behind them.",
};

inline constexpr Rule kKernelOutOfScope{
    .id = "kernel-out-of-scope",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule runs an op where one of its operands is no longer visible.",
    .explanation =
        "Either the user fell out of the scope that defines the value, or the value sank into a "
        "scope that ends before its user.",
    .help = "Keep each value in a scope that holds all its users.",
};

inline constexpr Rule kKernelMemoryHazard{
    .id = "kernel-memory-hazard",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule swaps two accesses to one target that do not commute.",
    .explanation =
        "If one is a store, a load sees another value or another store wins. On a circular storage "
        "even two loads conflict, since each pops. Indices are not compared.",
    .help = "Keep the two accesses in their order.",
};

inline constexpr Rule kKernelEffectMoved{
    .id = "kernel-effect-moved",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule moves a store, barrier, asm or pop into or out of a scope.",
    .explanation =
        "The effect then happens more or less often than it did, or under another condition.",
    .help = "Keep the op in its loop or if.",
};

inline constexpr Rule kKernelStorageMoved{
    .id = "kernel-storage-moved",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule moves a storage into or out of a loop.",
    .explanation =
        "A storage that is declared in a loop is fresh in each iteration. `local` storages are "
        "exempt, since they are allocated once for the work group.",
    .help = "Keep the storage in its loop.",
};

inline constexpr Rule kKernelFenceCrossed{
    .id = "kernel-fence-crossed",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule moves an op across a barrier or an asm that orders it.",
    .explanation =
        "A barrier orders other barriers and all accesses to memory that threads share and write. "
        "An `asm` may do anything, so it orders every load, store, barrier and `asm`.",
    .help = "Keep the op on its side of the barrier or asm.",
};

inline constexpr Rule kKernelStaleLoad{
    .id = "kernel-stale-load",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule moves a load into or out of a loop that may write what it reads.",
    .explanation =
        "The loop holds a store to the load's target or to an alias of it, or an `asm`. The value "
        "can differ in each iteration, so one read is not the same as many.",
    .help = "Keep the load where it was with respect to the loop.",
};

inline constexpr Rule kKernelAliasHazard{
    .id = "kernel-alias-hazard",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule swaps a store with an access to a param that may alias its target.",
    .explanation =
        "`may_alias` says that the params can be the same memory. In such a launch a load sees "
        "another value or another store wins.",
    .help = "Keep the two accesses in their order, or make sure that the params never overlap.",
};

inline constexpr Rule kKernelFifoOrder{
    .id = "kernel-fifo-order",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "A schedule swaps accesses to two FIFOs whose mutual order matters.",
    .explanation =
        "`ordered_fifos` says that a peer depends on the order. If a pop overtakes the push that "
        "the peer needs in order to answer, both wait forever.",
    .help = "Keep the two accesses in their order.",
};

inline constexpr Rule kKernelUnguardedLoad{
    .id = "kernel-unguarded-load",
    .severity = Severity::Warning,
    .property = Property::ScheduleLegal,
    .summary = "A schedule moves a load out of an if, or out of a loop that may not run.",
    .explanation =
        "The load now runs in cases where it did not. If the guard was its bounds check, it "
        "faults. The kernel does not say whether it was, so the schedule is undecided.",
    .help = "Keep the load behind its guard.",
};

inline constexpr Rule kKernelUnguardedTrap{
    .id = "kernel-unguarded-trap",
    .severity = Severity::Warning,
    .property = Property::ScheduleLegal,
    .summary = "A schedule moves an op that can trap out of its guard.",
    .explanation =
        "An op with `can_trap`, such as a division, left an if or a loop that may not run, or "
        "overtook an `asm`. It may now meet the operands that the guard kept from it, so the "
        "schedule is undecided.",
    .help = "Keep the op behind its guard.",
};

inline constexpr Rule kKernelRacyLoad{
    .id = "kernel-racy-load",
    .severity = Severity::Warning,
    .property = Property::ScheduleLegal,
    .summary = "A schedule moves a load of shared memory into a loop that may skip its barrier.",
    .explanation =
        "The barrier kept the load apart from the writes that follow the loop. The load now runs "
        "in every iteration, so it may run after the last barrier and meet those writes of other "
        "threads. The schedule is undecided.",
    .help = "Keep the load outside the loop.",
};

inline constexpr Rule kKernelDivergentWmma{
    .id = "kernel-divergent-wmma",
    .severity = Severity::Warning,
    .property = Property::ScheduleLegal,
    .summary = "A schedule moves a `wmma` into a scope that part of a warp may skip.",
    .explanation =
        "Each thread of a warp holds a part of the matrices, so all of them have to run the "
        "`wmma` together. It entered an if or a loop whose condition or count depends on the "
        "thread, so the schedule is undecided.",
    .help = "Keep the `wmma` outside that scope.",
};

inline constexpr Rule kKernelPrecedenceCycle{
    .id = "kernel-precedence-cycle",
    .severity = Severity::Error,
    .property = Property::ScheduleLegal,
    .summary = "zyx's precedence rules contradict each other, so no order exists.",
    .explanation =
        "zyx sorts ranges by axis, even where an operand or a scope between them demands the "
        "opposite. Its scheduler then loses the ops on the cycle and all that follow from them.",
    .help = "Write the ranges by ascending axis ahead of all scopes, or use the safe rules.",
};

inline constexpr Rule kKernelRangeOrder{
    .id = "kernel-range-order",
    .severity = Severity::Warning,
    .summary = "Ranges are not in the order of their axes.",
    .explanation =
        "That order is tidy, but no result depends on it. `check --rules zyx` reports a schedule "
        "that departs from it, and `schedule` reports where it had to give it up to break a "
        "precedence cycle.",
    .help = "Write the ranges by ascending axis ahead of all scopes.",
};

inline constexpr Rule kKernelZyxPolicy{
    .id = "kernel-zyx-policy",
    .severity = Severity::Warning,
    .summary = "A schedule departs from zyx's header order or precedence rules.",
    .explanation =
        "The move does no harm, but zyx's scheduler would not make it. Reported only under "
        "`--rules zyx`.",
    .help = "Follow the rule that the message names, or check without `--rules zyx`.",
};

inline constexpr Rule kKernelZyxPriority{
    .id = "kernel-zyx-priority",
    .severity = Severity::Note,
    .summary = "A schedule obeys zyx's precedence rules, but is not the one that zyx picks.",
    .explanation =
        "Among the ops that are ready, zyx takes the one with the fewest operands, and then the "
        "one written first. Reported only under `--rules zyx`, at the first difference.",
    .help = "`causalcheck schedule --rules zyx` prints zyx's order.",
};

inline constexpr Rule kKernelZyxUnsafe{
    .id = "kernel-zyx-unsafe",
    .severity = Severity::Warning,
    .summary = "The order that zyx gives this kernel breaks it, or may do so.",
    .explanation =
        "zyx lets loads and pops leave their guards, loads leave loops that hold an `asm`, and "
        "unused values leave their scope. Reported by `schedule --rules zyx`, and by `check "
        "--rules zyx` for a kernel without a schedule.",
    .help = "Use the order that `causalcheck schedule` prints by default.",
};

inline constexpr std::array kKernelRules{
    &kKernelUnbalancedScope, &kKernelForwardReference, &kKernelOperandNotVisible,
    &kKernelNotAValue,       &kKernelBadTarget,        &kKernelReadOnlyStore,
    &kKernelNoStore,         &kKernelDuplicateAxis,    &kKernelBadWarpRange,
    &kKernelTypeMismatch,    &kKernelNotAPermutation,  &kKernelNesting,
    &kKernelUseBeforeDef,    &kKernelOutOfScope,       &kKernelMemoryHazard,
    &kKernelEffectMoved,     &kKernelStorageMoved,     &kKernelFenceCrossed,
    &kKernelStaleLoad,       &kKernelAliasHazard,      &kKernelFifoOrder,
    &kKernelUnguardedLoad,   &kKernelUnguardedTrap,    &kKernelRacyLoad,
    &kKernelDivergentWmma,   &kKernelPrecedenceCycle,  &kKernelRangeOrder,
    &kKernelZyxPolicy,       &kKernelZyxPriority,      &kKernelZyxUnsafe,
};

}  // namespace causalcheck
