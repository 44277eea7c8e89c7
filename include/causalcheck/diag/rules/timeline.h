#pragma once

#include <array>

#include "causalcheck/diag/rule.h"

namespace causalcheck {

inline constexpr Rule kTimelineWaitNeverSatisfied{
    .id = "timeline-wait-never-satisfied",
    .severity = Severity::Error,
    .property = Property::DeadlockFree,
    .summary = "A queue waits for a value that its semaphore never reaches.",
    .explanation =
        "The value is above the initial value and above every signal. The wait blocks forever, "
        "and so does all work that is ordered after it.",
    .help = "Signal the value, lower the wait, or mark the semaphore as external.",
};

inline constexpr Rule kTimelineDeadlock{
    .id = "timeline-deadlock",
    .severity = Severity::Error,
    .property = Property::DeadlockFree,
    .summary = "Ops wait for each other in a cycle.",
    .explanation =
        "A wait is released by the lowest signal that reaches its value, and an in-order queue "
        "runs nothing past a blocked op. If a higher signal gets there first the cycle is broken, "
        "but the lower signal then moves the semaphore backwards, which is an error too.",
    .help =
        "Submit the signal before the op that waits for it, move one of the ops to another queue, "
        "or remove a wait.",
};

inline constexpr Rule kTimelineCollectiveIncomplete{
    .id = "timeline-collective-incomplete",
    .severity = Severity::Error,
    .property = Property::DeadlockFree,
    .summary = "A member of a collective never joins it.",
    .explanation =
        "The n-th ops that the members submit to a collective run as one, and start only when all "
        "are there. If one member submits fewer, the others wait forever.",
    .help = "Submit the same number of ops from every member, or correct `members`.",
};

inline constexpr Rule kTimelineNonMonotonicSignal{
    .id = "timeline-non-monotonic-signal",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A signal can fail to raise its semaphore.",
    .explanation =
        "A signal must be strictly above the current value. That fails if it is not above the "
        "initial value, if it repeats a value, or if a higher signal can come first. A wait for "
        "the lower value may then also return before the work that it stands for is done.",
    .help = "Order the signals by their values, or give each queue a semaphore of its own.",
};

inline constexpr Rule kTimelineRace{
    .id = "timeline-race",
    .severity = Severity::Error,
    .property = Property::RaceFree,
    .summary = "Two unordered ops touch the same bytes, and at least one writes.",
    .explanation =
        "No chain of queue order, waits and collectives leads from one op to the other, so they "
        "can run in either order or at once. On an out-of-order queue, submission order counts "
        "for nothing.",
    .help = "Make the later op wait for a signal of the earlier one.",
};

inline constexpr Rule kTimelineUseAfterFree{
    .id = "timeline-use-after-free",
    .severity = Severity::Error,
    .property = Property::RaceFree,
    .summary = "A buffer can be used after it is freed.",
    .explanation =
        "A runtime assumes that every use is ordered before the free, and hands the memory on "
        "without looking at other queues.",
    .help = "Make the free wait for the last use on every queue.",
};

inline constexpr Rule kTimelineUseBeforeAllocation{
    .id = "timeline-use-before-allocation",
    .severity = Severity::Error,
    .property = Property::RaceFree,
    .summary = "A buffer can be used or freed before it is allocated.",
    .explanation =
        "An allocation is ordered like any other op, so the memory is there only for ops that are "
        "ordered after it.",
    .help = "Make the first use on every queue wait for the allocation.",
};

inline constexpr Rule kTimelineDoubleFree{
    .id = "timeline-double-free",
    .severity = Severity::Error,
    .property = Property::RaceFree,
    .summary = "A buffer is freed twice.",
    .explanation =
        "Nothing allocates the buffer between the two frees, so the second may release memory "
        "that has a new owner.",
    .help = "Remove one of the frees.",
};

inline constexpr Rule kTimelineUnsafeReuse{
    .id = "timeline-unsafe-reuse",
    .severity = Severity::Error,
    .property = Property::RaceFree,
    .summary = "Memory can be allocated while its last owner still has it.",
    .explanation =
        "A free records its frontier as the death frontier. A new owner may take the memory only "
        "if its own frontier dominates that one. Two frontiers that share no axis are concurrent, "
        "so that is not enough.",
    .help = "Make the allocation wait for the free, or allocate other memory.",
};

inline constexpr Rule kTimelineOutOfBounds{
    .id = "timeline-out-of-bounds",
    .severity = Severity::Error,
    .property = Property::InBounds,
    .summary = "A byte range runs past the end of its buffer or memory.",
    .explanation =
        "The bytes past the end belong to something else, so their races cannot be found.",
    .help = "Correct the offset or the length, or enlarge the buffer.",
};

inline constexpr Rule kTimelineWrongFrontier{
    .id = "timeline-wrong-frontier",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A claimed frontier promises an order that does not exist.",
    .explanation =
        "An op's `frontier` must not name work that can still be running when the op has "
        "finished. For `requires` and for a death frontier, too little is the danger: they must "
        "imply every signal that the op waits for, and every use of the buffer.",
    .help = "Correct the frontier; `causalcheck frontiers` prints the computed ones.",
};

inline constexpr Rule kTimelineImpreciseFrontier{
    .id = "timeline-imprecise-frontier",
    .severity = Severity::Note,
    .summary = "A claimed frontier is safe, but costs waits that are not needed.",
    .explanation =
        "An op's `frontier` that says less than is known keeps later waits from being elided. A "
        "`requires` or a death frontier that asks for more than the op's own frontier holds work "
        "or memory back.",
    .help = "Use the computed frontier; `causalcheck frontiers` prints it.",
};

inline constexpr Rule kTimelineMalformedFrontier{
    .id = "timeline-malformed-frontier",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A claimed frontier is unsorted, repeats an axis or has an epoch of 0.",
    .explanation =
        "Runtimes compare and merge frontiers in one pass without testing them, so such a "
        "frontier gives wrong answers silently.",
    .help = "List each axis once, in ascending order, and leave out those at epoch 0.",
};

inline constexpr Rule kTimelineStaleSession{
    .id = "timeline-stale-session",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "An axis belongs to another session than the program.",
    .explanation =
        "Nothing in this session advances the axis, so whatever depends on it waits forever. The "
        "session is an 8-bit number that wraps, so a higher one is as stale as a lower one.",
    .help = "Build the axis from the current session, and drop frontiers that outlive theirs.",
};

inline constexpr Rule kTimelineOddAxis{
    .id = "timeline-odd-axis",
    .severity = Severity::Warning,
    .summary = "An axis has an unknown domain or uses reserved bits.",
    .explanation =
        "The domains are 0 (queue), 1 (collective), 2 (epilogue) and 3 (host), and the low 24 "
        "bits of a queue's axis are reserved. Anything else usually comes from a wrong shift.",
    .help = "Check how the axis is packed, or write it as an object of fields.",
};

inline constexpr Rule kTimelineSharedAxis{
    .id = "timeline-shared-axis",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "Two queues or collectives have the same axis.",
    .explanation =
        "A runtime takes progress on one for progress on the other, and so drops waits and reuses "
        "memory too early.",
    .help = "Give each queue that runs by itself an axis of its own.",
};

inline constexpr Rule kTimelineFrontierTooLarge{
    .id = "timeline-frontier-too-large",
    .severity = Severity::Error,
    .property = Property::WellFormed,
    .summary = "A claimed frontier has more than 255 entries.",
    .explanation =
        "A runtime keeps the number of entries in one byte, so it cannot hold this frontier.",
    .help = "Leave out the entries that others imply, or use fewer axes.",
};

inline constexpr Rule kTimelineFrontierOverflow{
    .id = "timeline-frontier-overflow",
    .severity = Severity::Warning,
    .summary = "An op's computed frontier has more than 255 entries.",
    .explanation =
        "A runtime cannot merge it, and falls back to waits on the host. The checks here have no "
        "such bound, so their results stand.",
    .help = "Put the work on fewer queues.",
};

inline constexpr Rule kTimelineRedundantWait{
    .id = "timeline-redundant-wait",
    .severity = Severity::Note,
    .summary = "A wait orders nothing that is not ordered already.",
    .explanation =
        "The signal comes before the op without this wait. Where two waits excuse each other only "
        "one is reported, so all reported waits can be removed together.",
    .help = "Remove the wait.",
};

inline constexpr std::array kTimelineRules{
    &kTimelineWaitNeverSatisfied,
    &kTimelineDeadlock,
    &kTimelineCollectiveIncomplete,
    &kTimelineNonMonotonicSignal,
    &kTimelineRace,
    &kTimelineUseAfterFree,
    &kTimelineUseBeforeAllocation,
    &kTimelineDoubleFree,
    &kTimelineUnsafeReuse,
    &kTimelineOutOfBounds,
    &kTimelineWrongFrontier,
    &kTimelineImpreciseFrontier,
    &kTimelineMalformedFrontier,
    &kTimelineStaleSession,
    &kTimelineOddAxis,
    &kTimelineSharedAxis,
    &kTimelineFrontierTooLarge,
    &kTimelineFrontierOverflow,
    &kTimelineRedundantWait,
};

}  // namespace causalcheck
