#pragma once

#include <cstdint>

#include "causalcheck/model/kernel.h"

namespace causalcheck::kernel {

enum class Move : std::uint8_t { Stayed, Up, Down };

/// Explains `order` by few moves: the ops that stayed are in the order in which they were written.
/// So of any two ops that swapped, at least one moved. Where two explanations are about as short,
/// control ops and stores are the ones that stayed.
IdVector<OpId, Move> movesIn(const Kernel& kernel, const Order& order);

}  // namespace causalcheck::kernel
