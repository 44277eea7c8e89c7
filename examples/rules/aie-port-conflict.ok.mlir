aie.device(npu2) {
  %a = aie.tile(0, 2)
  aie.switchbox(%a) {
    aie.connect<DMA : 0, North : 0>
    aie.connect<DMA : 1, North : 1>
  }
}
