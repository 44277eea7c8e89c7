// Each packet has an arbiter of its own in the worker's switchbox.
module {
  aie.device(npu2) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %worker = aie.tile(0, 2)
    aie.switchbox(%worker) {
      %for_a = aie.amsel<0> (0)
      %for_b = aie.amsel<1> (0)
      aie.masterset(DMA : 0, %for_a)
      aie.masterset(DMA : 1, %for_b)
      aie.packet_rules(South : 0) { aie.rule(31, 1, %for_a) }
      aie.packet_rules(South : 1) { aie.rule(31, 2, %for_b) }
      aie.connect<DMA : 0, South : 0>
    }
    aie.switchbox(%mem) {
      aie.connect<South : 0, North : 0>
      aie.connect<South : 1, North : 1>
      aie.connect<North : 0, South : 0>
    }
    aie.switchbox(%shim) {
      aie.connect<South : 3, North : 0>
      aie.connect<South : 7, North : 1>
      aie.connect<North : 0, South : 2>
    }
    aie.shim_mux(%shim) {
      aie.connect<DMA : 0, North : 3>
      aie.connect<DMA : 1, North : 7>
      aie.connect<North : 2, DMA : 0>
    }
  }
}
