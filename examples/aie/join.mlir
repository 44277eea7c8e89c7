// A core adds two operands that the host sends as packets. It takes `a` in two halves, and needs
// `b` before it can use the first. Whether that hangs depends on the routing:
//   causalcheck check join.mlir --routing join.routing.mlir
//   causalcheck check join.mlir --routing join.fixed.routing.mlir
module {
  aie.device(npu2) {
    %shim = aie.tile(0, 0)
    %worker = aie.tile(0, 2)
    aie.packet_flow(1) { aie.packet_source<%shim, DMA : 0> aie.packet_dest<%worker, DMA : 0> }
    aie.packet_flow(2) { aie.packet_source<%shim, DMA : 1> aie.packet_dest<%worker, DMA : 1> }
    aie.flow(%worker, DMA : 0, %shim, DMA : 0)

    %a = aie.buffer(%worker) {sym_name = "a"} : memref<64xi32>
    %b = aie.buffer(%worker) {sym_name = "b"} : memref<64xi32>
    %sum = aie.buffer(%worker) {sym_name = "sum"} : memref<64xi32>
    %a_free = aie.lock(%worker) {init = 1 : i32, sym_name = "a_free"}
    %a_full = aie.lock(%worker) {sym_name = "a_full"}
    %b_free = aie.lock(%worker) {init = 1 : i32, sym_name = "b_free"}
    %b_full = aie.lock(%worker) {sym_name = "b_full"}
    %sum_free = aie.lock(%worker) {init = 1 : i32, sym_name = "sum_free"}
    %sum_full = aie.lock(%worker) {sym_name = "sum_full"}
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %for_ever = arith.constant 9223372036854775807 : index
    %one = arith.constant 1 : i32

    func.func private @add(memref<64xi32>, memref<64xi32>, memref<64xi32>)
    aie.core(%worker) {
      scf.for %round = %c0 to %for_ever step %c1 {
        aie.use_lock(%b_full, AcquireGreaterEqual, %one)
        scf.for %half = %c0 to %c2 step %c1 {
          aie.use_lock(%a_full, AcquireGreaterEqual, %one)
          aie.use_lock(%sum_free, AcquireGreaterEqual, %one)
          func.call @add(%a, %b, %sum) : (memref<64xi32>, memref<64xi32>, memref<64xi32>) -> ()
          aie.use_lock(%a_free, Release, %one)
          aie.use_lock(%sum_full, Release, %one)
        }
        aie.use_lock(%b_free, Release, %one)
      }
      aie.end
    }

    aie.mem(%worker) {
      aie.dma_start(S2MM, 0, ^take_a, ^second)
    ^take_a:
      aie.use_lock(%a_free, AcquireGreaterEqual, %one)
      aie.dma_bd(%a : memref<64xi32>)
      aie.use_lock(%a_full, Release, %one)
      aie.next_bd ^take_a
    ^second:
      aie.dma_start(S2MM, 1, ^take_b, ^third)
    ^take_b:
      aie.use_lock(%b_free, AcquireGreaterEqual, %one)
      aie.dma_bd(%b : memref<64xi32>)
      aie.use_lock(%b_full, Release, %one)
      aie.next_bd ^take_b
    ^third:
      aie.dma_start(MM2S, 0, ^send_sum, ^end)
    ^send_sum:
      aie.use_lock(%sum_full, AcquireGreaterEqual, %one)
      aie.dma_bd(%sum : memref<64xi32>)
      aie.use_lock(%sum_free, Release, %one)
      aie.next_bd ^send_sum
    ^end:
      aie.end
    }

    aie.shim_dma_allocation @in_a(%shim, MM2S, 0, <pkt_type = 0, pkt_id = 1>)
    aie.shim_dma_allocation @in_b(%shim, MM2S, 1, <pkt_type = 0, pkt_id = 2>)
    aie.shim_dma_allocation @result(%shim, S2MM, 0)
    aie.runtime_sequence(%x : memref<128xi32>, %y : memref<64xi32>, %out : memref<128xi32>) {
      aiex.npu.dma_memcpy_nd(%y[0, 0, 0, 0][1, 1, 1, 64][0, 0, 0, 1]) {id = 2 : i64, metadata = @in_b} : memref<64xi32>
      aiex.npu.dma_memcpy_nd(%x[0, 0, 0, 0][1, 1, 1, 128][0, 0, 0, 1]) {id = 1 : i64, metadata = @in_a} : memref<128xi32>
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 128][0, 0, 0, 1]) {id = 0 : i64, metadata = @result} : memref<128xi32>
      aiex.npu.dma_wait {symbol = @result}
    }
  }
}
