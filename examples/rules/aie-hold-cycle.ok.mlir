aie.device(npu2) {
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 3)
  // The programs of both tiles are elsewhere, so core %b may want packet 2 before packet 1.
  aie.core(%b) { aie.end } {elf_file = "consumer.elf"}
  aie.packet_flow(1) { aie.packet_source<%a, DMA : 0> aie.packet_dest<%b, DMA : 0> }
  aie.packet_flow(2) { aie.packet_source<%a, DMA : 1> aie.packet_dest<%b, DMA : 1> }
  aie.switchbox(%a) {
    aie.connect<DMA : 0, North : 0>
    aie.connect<DMA : 1, North : 1>
  }
  aie.switchbox(%b) {
    %x = aie.amsel<0> (0)
    %y = aie.amsel<1> (1)
    aie.masterset(DMA : 0, %x)
    aie.masterset(DMA : 1, %y)
    aie.packet_rules(South : 0) { aie.rule(31, 1, %x) }
    aie.packet_rules(South : 1) { aie.rule(31, 2, %y) }
  }
}
