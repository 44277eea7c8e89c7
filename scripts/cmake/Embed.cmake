# Compiles text files into the program, so that one binary is all that a user needs.
# Included, this defines causalcheck_embed(OUTPUT FILE...); run as a script, it writes OUTPUT.

if(CMAKE_SCRIPT_MODE_FILE)
  set(code "#include \"causalcheck/support/embedded.h\"\n\n")
  string(APPEND code "namespace causalcheck {\nusing namespace std::string_view_literals;\n")
  string(APPEND code "static constexpr EmbeddedFile kFiles[] = {\n")
  foreach(path IN LISTS FILES)
    file(READ ${path} text)
    string(APPEND code "{\"${path}\"sv, R\"embedded(${text})embedded\"sv},\n")
  endforeach()
  string(APPEND code "};\nstd::span<const EmbeddedFile> embeddedFiles() { return kFiles; }\n}\n")
  file(WRITE ${OUTPUT} "${code}")
  return()
endif()

function(causalcheck_embed output)
  add_custom_command(OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} "-DFILES=${ARGN}" -P scripts/cmake/Embed.cmake
    DEPENDS ${ARGN} scripts/cmake/Embed.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Embedding schemas and examples"
    VERBATIM)
  set_source_files_properties(${output} PROPERTIES
    COMPILE_OPTIONS -Wno-overlength-strings SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
