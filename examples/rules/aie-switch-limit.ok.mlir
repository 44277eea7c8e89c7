aie.device(npu2) {
  %a = aie.tile(0, 2)
  aie.switchbox(%a) {
    %x = aie.amsel<0> (0)
    aie.masterset(DMA : 0, %x)
    aie.packet_rules(South : 0) {
      aie.rule(28, 0, %x)
      aie.rule(31, 4, %x)
    }
  }
}
