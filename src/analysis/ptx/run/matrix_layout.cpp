#include "analysis/ptx/run/matrix_layout.h"

#include <array>

namespace causalcheck::ptx {

std::vector<std::uint32_t> chunksOf(const MatrixSlice& slice) {
  constexpr std::array<std::uint32_t, 4> kSwizzleBytes{16, 128, 64, 32};
  constexpr std::uint32_t kCoreRows = 8;
  constexpr std::uint32_t kHalfWordsAlongK = 16;
  if (((slice.descriptor >> 49U) & 7U) != 0) return {};
  const std::uint32_t leading = startOf(slice.descriptor >> 16U);
  const std::uint32_t stride = startOf(slice.descriptor >> 32U);
  const std::uint32_t pitch = kSwizzleBytes[slice.descriptor >> 62U];
  const std::uint32_t chunksPerRow = pitch / kMatrixChunkBytes;
  const bool isSwizzled = chunksPerRow > 1;

  std::vector<std::uint32_t> chunks;
  const auto add = [&](std::uint32_t offset) {
    const std::uint32_t address = startOf(slice.descriptor) + offset;
    chunks.push_back(address ^ ((address >> 7U) % chunksPerRow * kMatrixChunkBytes));
  };
  for (std::uint32_t row = slice.firstRow; row < slice.firstRow + slice.rows; ++row) {
    if (!slice.isTransposed) {
      const std::uint32_t offset = row / kCoreRows * stride + row % kCoreRows * pitch;
      add(offset);
      add(offset + (isSwizzled ? kMatrixChunkBytes : leading));
    } else if (row % kCoreRows == 0) {
      const std::uint32_t chunk = row / kCoreRows;
      const std::uint32_t across = chunk % chunksPerRow * kMatrixChunkBytes +
                                   chunk / chunksPerRow * (isSwizzled ? leading : stride);
      for (std::uint32_t k = 0; k < kHalfWordsAlongK; ++k) {
        add(across + k % kCoreRows * pitch + k / kCoreRows * (isSwizzled ? stride : leading));
      }
    }
  }
  return chunks;
}

}  // namespace causalcheck::ptx
