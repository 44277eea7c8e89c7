aie.device(npu2) {
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 3)
  aie.packet_flow(3) { aie.packet_source<%a, DMA : 0> aie.packet_dest<%b, DMA : 0> }
  aie.switchbox(%a) {
    %up = aie.amsel<0> (0)
    aie.masterset(North : 0, %up)
    aie.packet_rules(DMA : 0) { aie.rule(31, 3, %up) }
    aie.packet_rules(North : 0) { aie.rule(31, 3, %up) }
  }
  aie.switchbox(%b) { aie.connect<South : 0, DMA : 0> }
}
