aie.device(npu2) {
  %left = aie.tile(0, 2)
  %right = aie.tile(0, 3)
  aie.objectfifo @rows(%left, {%right}, 2 : i32) : !aie.objectfifo<memref<8192xi32>>
}
