aie.device(npu2) {
  %shim = aie.tile(0, 0)
  aie.runtime_sequence(%data: memref<16xi32>) {
    %task = aiex.dma_configure_task(%shim, MM2S, 0) { // expect: aie-invalid-task
      aie.dma_bd(%data : memref<16xi32>)
      aie.end
    } {repeat_count = 256 : i32}
  }
}
