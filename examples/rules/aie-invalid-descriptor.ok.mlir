aie.device(npu2) {
  %tile = aie.tile(0, 2)
  %data = aie.buffer(%tile) : memref<16xi8>
  aie.mem(%tile) {
    aie.dma_start(MM2S, 0, ^send, ^end)
  ^send:
    aie.dma_bd(%data : memref<16xi8> offset = 0 len = 12)
    aie.next_bd ^end
  ^end:
    aie.end
  }
}
