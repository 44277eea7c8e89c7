# LLVM is the peer. Without it, the benchmark prints our own times alone.
find_program(CAUSALCHECK_LLVM_CONFIG llvm-config-19)
if(CAUSALCHECK_LLVM_CONFIG)
  foreach(part includedir libfiles bindir)
    execute_process(COMMAND ${CAUSALCHECK_LLVM_CONFIG} --${part} OUTPUT_VARIABLE llvm_${part}
                    OUTPUT_STRIP_TRAILING_WHITESPACE)
  endforeach()
  target_sources(${program} PRIVATE ${directory}/llvm/peer.cpp)
  target_include_directories(${program} SYSTEM PRIVATE ${llvm_includedir})
  target_link_libraries(${program} PRIVATE ${llvm_libfiles})
  target_compile_definitions(${program} PRIVATE CAUSALCHECK_OPT="${llvm_bindir}/opt")
endif()
