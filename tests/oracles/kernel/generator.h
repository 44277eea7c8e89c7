#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <string>

#include "causalcheck/analysis/kernel/scopes.h"
#include "causalcheck/support/source.h"

namespace causalcheck::kernel {

struct Shape {
  std::size_t ops = 40;
  /// Of 100 statements, how many open or close a scope or are a barrier or an asm.
  unsigned controlPercent = 30;
  /// Declare aliases, ordered FIFOs and ops that can trap.
  bool facts = false;
  /// Put ranges anywhere, which can give precedence cycles.
  bool strayRanges = false;
};

/// A well-formed kernel of about `shape.ops` ops, as JSON. It has unused values too.
std::string randomKernel(const Shape& shape, std::uint64_t seed);
/// Loads, arithmetic and stores, without any control op.
std::string straightLineKernel(std::size_t ops);
/// `depth` loops within each other, each with a load, around one store.
std::string nestedKernel(std::size_t depth);

/// A well-formed kernel with the text that it points into. Throws for any other.
struct Loaded {
  explicit Loaded(std::string json);

  std::unique_ptr<Sources> sources;
  Kernel kernel;
  Scopes scopes;
};

Order writtenOrder(const Kernel& kernel);
/// Moves one op by at most `reach` places.
void moveOneOp(Order& order, std::size_t reach, std::mt19937_64& random);
/// Swaps two neighbouring stretches of ops, each of at most `reach`.
void moveStretch(Order& order, std::size_t reach, std::mt19937_64& random);

}  // namespace causalcheck::kernel
