aie.device(npu2) {
  %tile = aie.tile(1, 2)
  %neighbour = aie.tile(2, 2)
  %done = aie.lock(%neighbour, 0)
  aie.core(%tile) {
    aie.use_lock(%done, Release, 1) // expect: aie-out-of-reach
    aie.end
  }
}
