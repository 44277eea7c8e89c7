# A project that uses an installed causalcheck; scripts/check-install builds it.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)
find_package(causalcheck 0.1 REQUIRED COMPONENTS library)
enable_testing()

causalcheck_add_test(NAME fixed DESIGNS ${EXAMPLES}/join.mlir
                     OPTIONS --routing ${EXAMPLES}/join.fixed.routing.mlir)
causalcheck_add_test(NAME faulty DESIGNS ${EXAMPLES}/join.mlir
                     OPTIONS --routing ${EXAMPLES}/join.routing.mlir)
set_tests_properties(faulty PROPERTIES WILL_FAIL ON)

add_executable(verdict verdict.cpp)
target_link_libraries(verdict PRIVATE causalcheck::library)
add_test(NAME library COMMAND verdict ${EXAMPLES}/join.mlir)
set_tests_properties(library PROPERTIES PASS_REGULAR_EXPRESSION "^main: clean")
