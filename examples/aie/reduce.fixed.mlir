// The same design with the checked fix: `apply` has room for all four blocks.
// verdict: clean
module {
  aie.device(npu2) {
    %shim = aie.tile(0, 0)
    %scan = aie.tile(0, 2)
    %apply = aie.tile(0, 4)
    aie.objectfifo @blocks(%shim, {%scan, %apply}, [2, 2, 4]) : !aie.objectfifo<memref<256xi32>>
    aie.objectfifo @stats(%scan, {%apply}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
    aie.objectfifo @result(%apply, {%shim}, 2 : i32) : !aie.objectfifo<memref<256xi32>>
    func.func private @gather(memref<256xi32>, memref<4xi32>)
    func.func private @scale(memref<256xi32>, memref<4xi32>, memref<256xi32>)
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %forever = arith.constant 9223372036854775807 : index
    aie.core(%scan) {
      scf.for %round = %c0 to %forever step %c1 {
        %sum = aie.objectfifo.acquire @stats(Produce) : memref<4xi32>
        scf.for %i = %c0 to %c4 step %c1 {
          %block = aie.objectfifo.acquire @blocks(Consume) : memref<256xi32>
          func.call @gather(%block, %sum) : (memref<256xi32>, memref<4xi32>) -> ()
          aie.objectfifo.release @blocks(Consume, 1)
        }
        aie.objectfifo.release @stats(Produce, 1)
      }
      aie.end
    }
    aie.core(%apply) {
      scf.for %round = %c0 to %forever step %c1 {
        %sum = aie.objectfifo.acquire @stats(Consume) : memref<4xi32>
        scf.for %i = %c0 to %c4 step %c1 {
          %block = aie.objectfifo.acquire @blocks(Consume) : memref<256xi32>
          %scaled = aie.objectfifo.acquire @result(Produce) : memref<256xi32>
          func.call @scale(%block, %sum, %scaled) : (memref<256xi32>, memref<4xi32>, memref<256xi32>) -> ()
          aie.objectfifo.release @blocks(Consume, 1)
          aie.objectfifo.release @result(Produce, 1)
        }
        aie.objectfifo.release @stats(Consume, 1)
      }
      aie.end
    }
    aie.runtime_sequence(%in: memref<2048xi32>, %out: memref<2048xi32>) {
      aiex.npu.dma_memcpy_nd(%in[0, 0, 0, 0][1, 1, 1, 2048][0, 0, 0, 1]) {id = 0 : i64, metadata = @blocks} : memref<2048xi32>
      aiex.npu.dma_memcpy_nd(%out[0, 0, 0, 0][1, 1, 1, 2048][0, 0, 0, 1]) {id = 1 : i64, metadata = @result} : memref<2048xi32>
      aiex.npu.dma_wait {symbol = @result}
    }
  }
}
