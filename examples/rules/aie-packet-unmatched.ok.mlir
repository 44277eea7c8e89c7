aie.device(npu2) {
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 3)
  aie.packet_flow(3) { aie.packet_source<%a, DMA : 0> aie.packet_dest<%b, DMA : 0> }
  aie.switchbox(%a) { aie.connect<DMA : 0, North : 0> }
  aie.switchbox(%b) {
    %x = aie.amsel<0> (0)
    aie.masterset(DMA : 0, %x)
    aie.packet_rules(South : 0) { aie.rule(30, 2, %x) }
  }
}
