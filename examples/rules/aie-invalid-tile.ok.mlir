aie.device(npu2) {
  %tile = aie.tile(0, 2)
  aie.core(%tile) {
    aie.end
  }
}
