aie.device(npu2) {
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 3)
  %done = aie.lock(%a, 0) {init = 0 : i32, sym_name = "done"}
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 63 : index
  aie.core(%a) {
    scf.for %i = %c0 to %n step %c1 { aie.use_lock(%done, Release, 1) }
    aie.end
  }
  aie.core(%b) {
    scf.for %i = %c0 to %n step %c1 { aie.use_lock(%done, AcquireGreaterEqual, 1) }
    aie.end
  }
}
