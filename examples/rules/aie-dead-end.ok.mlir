aie.device(npu2) {
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 3)
  aie.flow(%a, DMA : 0, %b, DMA : 0)
  aie.switchbox(%a) { aie.connect<DMA : 0, North : 0> }
  aie.switchbox(%b) { aie.connect<South : 0, DMA : 0> }
}
