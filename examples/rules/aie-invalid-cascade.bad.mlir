aie.device(npu2) {
  %west = aie.tile(0, 2)
  %east = aie.tile(1, 2)
  aie.cascade_flow(%east, %west) // expect: aie-invalid-cascade
}
