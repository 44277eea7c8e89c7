# causalcheck_add_test(NAME <name> DESIGNS <path>... [OPTIONS <option>...])
#
# Adds a CTest test that runs `causalcheck check` in the current source directory. It fails on a
# fault, on an unreadable design and, unless OPTIONS has --allow-undecided, on an undecided one.
function(causalcheck_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME" "DESIGNS;OPTIONS")
  if(NOT arg_NAME OR NOT arg_DESIGNS OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: causalcheck_add_test(NAME name DESIGNS path... [OPTIONS option...])")
  endif()
  add_test(NAME ${arg_NAME}
           COMMAND causalcheck::causalcheck check ${arg_OPTIONS} -- ${arg_DESIGNS}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()
