aie.device(npu2) {
  %a = aie.tile(0, 2)
  aie.switchbox(%a) {
    %x = aie.amsel<0> (0)
    aie.masterset(DMA : 0, %x)
    aie.packet_rules(South : 0) {
      aie.rule(31, 0, %x)
      aie.rule(31, 1, %x)
      aie.rule(31, 2, %x)
      aie.rule(31, 3, %x)
      aie.rule(31, 4, %x)
    }
  }
}
