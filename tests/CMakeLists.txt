find_package(Catch2 REQUIRED)

function(causalcheck_test_options target)
  target_include_directories(${target} PRIVATE . bench ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE causalcheck_library Boost::headers
                        nlohmann_json::nlohmann_json)
  causalcheck_compile_options(${target})
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp bench/support/*.cpp)
add_library(test_support STATIC ${support_sources})
causalcheck_test_options(test_support)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "PROJECT_DIRECTORY=\"${PROJECT_SOURCE_DIR}\";CAUSALCHECK_BINARY=\"$<TARGET_FILE:causalcheck>\"")

if(TARGET Catch2::Catch2WithMain)
  set(catch_main Catch2::Catch2WithMain)
else()
  file(CONFIGURE OUTPUT catch_main.cpp
       CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(catch_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  target_link_libraries(catch_main PUBLIC Catch2::Catch2)
  set(catch_main catch_main)
endif()

# Builds <prefix>_<area> from one directory, with the generators and oracles of that area.
function(causalcheck_area_program prefix directory)
  get_filename_component(area ${directory} NAME)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  add_executable(${prefix}_${area} ${sources})
  causalcheck_test_options(${prefix}_${area})
  add_dependencies(${prefix}_${area} causalcheck)

  file(GLOB oracle_sources CONFIGURE_DEPENDS oracles/${area}/*.cpp)
  if(oracle_sources)
    if(NOT TARGET oracles_${area})
      add_library(oracles_${area} STATIC ${oracle_sources})
      causalcheck_test_options(oracles_${area})
      include(oracles/${area}/options.cmake OPTIONAL)
    endif()
    target_link_libraries(${prefix}_${area} PRIVATE oracles_${area})
  endif()
  target_link_libraries(${prefix}_${area} PRIVATE test_support)
  set(program ${prefix}_${area} PARENT_SCOPE)
endfunction()

file(GLOB unit_directories CONFIGURE_DEPENDS unit/*)
foreach(directory IN LISTS unit_directories)
  causalcheck_area_program(test ${directory})
  target_link_libraries(${program} PRIVATE ${catch_main})
  # Optimising Catch2's macros takes far longer than running them.
  target_compile_options(${program} PRIVATE -Og)
  add_test(NAME ${program} COMMAND ${program})
endforeach()

add_custom_target(benchmarks)
file(GLOB bench_directories CONFIGURE_DEPENDS bench/*)
list(FILTER bench_directories EXCLUDE REGEX "/support$")
foreach(directory IN LISTS bench_directories)
  causalcheck_area_program(bench ${directory})
  set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ON)
  add_dependencies(benchmarks ${program})
  include(${directory}/options.cmake OPTIONAL)
endforeach()

# Distributions install jsonschema for their own Python, which need not be the first on the PATH.
find_program(CAUSALCHECK_PYTHON python3 HINTS /usr/bin REQUIRED)
foreach(script schemas/test_schemas.py reports/test_ci_formats.py reports/test_html.py)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME ${name}
           COMMAND ${CAUSALCHECK_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${script} --verbose)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT CAUSALCHECK=$<TARGET_FILE:causalcheck>)
endforeach()

file(GLOB manual_sources CONFIGURE_DEPENDS manual/*.cpp)
add_executable(test_manual ${manual_sources})
causalcheck_test_options(test_manual)
target_link_libraries(test_manual PRIVATE causalcheck_cli test_support)
add_test(NAME test_manual COMMAND test_manual)
add_custom_target(manual COMMAND test_manual --write COMMENT "Updating the generated manual")

# Compiled here too, so that it is linted and cannot fall behind the library.
add_executable(consumer_verdict ${CMAKE_CURRENT_SOURCE_DIR}/consumer/verdict.cpp)
causalcheck_test_options(consumer_verdict)

# Without libFuzzer the targets are still compiled, so that they are linted and stay in step.
set(fuzzer_source ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/check_fuzzer.cpp)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_custom_target(fuzzers)
  foreach(syntax json mlir ptx dot)
    add_executable(fuzz_${syntax} ${fuzzer_source})
    causalcheck_test_options(fuzz_${syntax})
    target_compile_definitions(fuzz_${syntax} PRIVATE FUZZ_EXTENSION="${syntax}")
    target_link_options(fuzz_${syntax} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers fuzz_${syntax})
  endforeach()
else()
  add_library(fuzz_json OBJECT ${fuzzer_source})
  causalcheck_test_options(fuzz_json)
  target_compile_definitions(fuzz_json PRIVATE FUZZ_EXTENSION="json")
endif()
