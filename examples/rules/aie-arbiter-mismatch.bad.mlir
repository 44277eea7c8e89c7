aie.device(npu2) {
  %a = aie.tile(0, 2)
  aie.switchbox(%a) {
    %x = aie.amsel<0> (0)
    %y = aie.amsel<1> (1)
    aie.masterset(DMA : 0, %x, %y)
  }
}
