aie.device(npu2) {
  %mem = aie.tile(0, 1)
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 3)
  aie.objectfifo @both(%mem, {%a, %b}, [2, 2, 2]) : !aie.objectfifo<memref<16xi32>>
}
