aie.device(npu2) {
  %a = aie.tile(0, 2)
  %b = aie.tile(0, 4)
  aie.flow(%a, Core : 0, %b, Core : 0)
  aie.flow(%b, Core : 0, %a, Core : 0)
  %port = arith.constant 0 : i32
  // Each core sends before it takes, so the fabric has to hold its words.
  aie.core(%a) {
    aie.put_stream(%port : i32, %port : i32)
    aie.put_stream(%port : i32, %port : i32)
    %w0 = aie.get_stream(%port : i32) : i32
    %w1 = aie.get_stream(%port : i32) : i32
    aie.end
  }
  aie.core(%b) {
    aie.put_stream(%port : i32, %port : i32)
    aie.put_stream(%port : i32, %port : i32)
    %w0 = aie.get_stream(%port : i32) : i32
    %w1 = aie.get_stream(%port : i32) : i32
    aie.end
  }
}
