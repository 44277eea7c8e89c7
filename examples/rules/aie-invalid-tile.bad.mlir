aie.device(npu2) {
  %tile = aie.tile(0, 1)
  aie.core(%tile) { // expect: aie-invalid-tile
    aie.end
  }
}
