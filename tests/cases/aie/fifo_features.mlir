// Weights are replayed from a mem tile, and results are joined there.
// verdict: clean
module {
  aie.device(npu2) {
    %shim = aie.tile(0, 0)
    %mem = aie.tile(0, 1)
    %left = aie.tile(0, 2)
    %right = aie.tile(1, 2)
    func.func private @scale(memref<4xi32>, memref<4xi32>)

    aie.objectfifo @weights(%mem, {%left, %right}, 1 : i32) {repeat_count = 2 : i32}
      : !aie.objectfifo<memref<4xi32>> = [dense<[1, 2, 3, 4]> : memref<4xi32>]
    aie.objectfifo @low(%left, {%mem}, 2 : i32) : !aie.objectfifo<memref<4xi32>>
    aie.objectfifo @high(%right, {%mem}, [2, 2]) : !aie.objectfifo<memref<4xi32>>
    aie.objectfifo @out(%mem, {%shim}, 2 : i32) : !aie.objectfifo<memref<8xi32>>
    aie.objectfifo.link [@low, @high] -> [@out] ([0, 4] [])

    aie.core(%left) {
      affine.for %round = 0 to 2 {
        %in = aie.objectfifo.acquire @weights(Consume) : memref<4xi32>
        %result = aie.objectfifo.acquire @low(Produce) : memref<4xi32>
        func.call @scale(%in, %result) : (memref<4xi32>, memref<4xi32>) -> ()
        aie.objectfifo.release @weights(Consume) [1]
        aie.objectfifo.release @low(Produce) [1]
      }
      aie.end
    }
    aie.core(%right) {
      affine.for %round = 0 to 2 {
        %view = aie.objectfifo.acquire @weights(Consume, 1) : !aie.objectfifosubview<memref<4xi32>>
        %room = aie.objectfifo.acquire @high(Produce, 1) : !aie.objectfifosubview<memref<4xi32>>
        %in = aie.objectfifo.subview.access %view[0] : !aie.objectfifosubview<memref<4xi32>> -> memref<4xi32>
        %result = aie.objectfifo.subview.access %room[0] : !aie.objectfifosubview<memref<4xi32>> -> memref<4xi32>
        memref.copy %in, %result : memref<4xi32> to memref<4xi32>
        aie.objectfifo.release @weights(Consume, 1)
        aie.objectfifo.release @high(Produce, 1)
      }
      aie.end
    } {link_with = "scale.o"}

    aie.runtime_sequence(%results: memref<16xi32>) {
      aiex.npu.dma_memcpy_nd(%results[0, 0, 0, 0][1, 1, 1, 16][0, 0, 0, 1]) {id = 0 : i64, metadata = @out} : memref<16xi32>
      aiex.npu.dma_wait {symbol = @out}  // expect: aie-second-dispatch
    }
  }
}
