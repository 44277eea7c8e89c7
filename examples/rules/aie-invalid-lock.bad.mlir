aie.device(npu2) {
  %tile = aie.tile(0, 2)
  %free = aie.lock(%tile, 0) {init = 64 : i32} // expect: aie-invalid-lock
}
