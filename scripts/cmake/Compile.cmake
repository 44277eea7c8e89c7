find_program(CAUSALCHECK_CCACHE ccache)
if(CAUSALCHECK_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CAUSALCHECK_CCACHE})
endif()

# Applies the project's warnings to a target. Under CMAKE_UNITY_BUILD each directory becomes one
# translation unit, so that the compiler and the linter read the library headers once for it.
function(causalcheck_compile_options target)
  # Designated initialisers leave fields at their defaults on purpose.
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wno-missing-field-initializers
    $<$<BOOL:${CAUSALCHECK_WERROR}>:-Werror>)
  # GCC 12 reports these inside the standard library's own strings, vectors and optionals.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;\
-Wno-maybe-uninitialized;-Wno-stringop-overread;-Wno-stringop-overflow>")
  target_compile_definitions(${target} PRIVATE BOOST_ALLOW_DEPRECATED_HEADERS)

  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(directory ${source} DIRECTORY)
    file(RELATIVE_PATH directory ${PROJECT_SOURCE_DIR} ${directory})
    string(MAKE_C_IDENTIFIER ${directory} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
