aie.device(npu2) {
  %mem = aie.tile(0, 1)
  aie.switchbox(%mem) {
    aie.connect<South : 0, North : 0>
  }
}
