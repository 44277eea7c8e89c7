target_link_libraries(oracles_whole PRIVATE oracles_aie_engine oracles_aie_reader oracles_aie_streams
                      oracles_cfg oracles_kernel oracles_timeline test_support)
