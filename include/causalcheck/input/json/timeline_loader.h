#pragma once

#include <array>

#include "causalcheck/input/json/document.h"
#include "causalcheck/model/timeline.h"

namespace causalcheck::timeline {

inline constexpr std::array<json::Word<QueueOrder>, 2> kQueueOrders{{
    {"in-order", QueueOrder::InOrder},
    {"out-of-order", QueueOrder::OutOfOrder},
}};

/// The key of an op that lists each kind of access.
inline constexpr std::array<json::Word<Action>, 4> kActionKeys{{
    {"allocates", Action::Allocate},
    {"reads", Action::Read},
    {"writes", Action::Write},
    {"frees", Action::Free},
}};

/// Throws `InputError`.
Timeline loadTimeline(json::Document& document);

}  // namespace causalcheck::timeline
