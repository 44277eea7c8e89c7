#pragma once

#include <cstdint>
#include <vector>

namespace causalcheck::ptx {

/// A `wgmma` operand is read in chunks of this size.
inline constexpr std::uint32_t kMatrixChunkBytes = 16;

/// Some rows of A, or columns of B, with the 32 bytes along K that one `wgmma` takes of each.
struct MatrixSlice {
  std::uint64_t descriptor = 0;
  std::uint32_t firstRow = 0;
  std::uint32_t rows = 0;
  /// M or N, not K, runs along memory.
  bool isTransposed = false;
};

/// The low 18 bits of the address at which the operand starts.
constexpr std::uint32_t startOf(std::uint64_t descriptor) {
  return static_cast<std::uint32_t>(descriptor & 0x3FFFU) * kMatrixChunkBytes;
}

/// The same bits for each chunk, by the canonical layouts of the PTX ISA. Empty if the descriptor
/// has a base offset, which is not modelled.
std::vector<std::uint32_t> chunksOf(const MatrixSlice& slice);

}  // namespace causalcheck::ptx
