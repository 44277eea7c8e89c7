aie.device(npu2) {
  %mem = aie.tile(0, 1)
  %worker = aie.tile(0, 2)
  aie.objectfifo @a(%mem, {%worker}, 2 : i32) : !aie.objectfifo<memref<16xi32>>
  aie.objectfifo @b(%mem, {%worker}, 2 : i32) : !aie.objectfifo<memref<16xi32>>
  aie.objectfifo @c(%worker, {%mem}, 2 : i32) : !aie.objectfifo<memref<16xi32>>
}
