aie.device(npu2) {
  %a = aie.tile(0, 2)
  aie.switchbox(%a) {
    %here = aie.amsel<0> (0)
    %up = aie.amsel<1> (0)
    aie.masterset(DMA : 0, %here)
    aie.masterset(North : 0, %up)
    aie.packet_rules(South : 0) {
      aie.rule(28, 4, %here)
      aie.rule(31, 5, %up)
    }
  }
}
