include(CMakePackageConfigHelpers)

set(share ${CMAKE_INSTALL_DATADIR})
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/causalcheck)

# Libraries outside the system's directories must still be found after installing.
set_target_properties(causalcheck PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS causalcheck EXPORT causalcheckProgram)
install(TARGETS causalcheck_library EXPORT causalcheckLibrary
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/causalcheck TYPE INCLUDE)
install(DIRECTORY schemas examples DESTINATION ${share}/causalcheck)
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)

write_basic_package_version_file(causalcheckConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT causalcheckProgram NAMESPACE causalcheck:: DESTINATION ${package_directory})
install(EXPORT causalcheckLibrary NAMESPACE causalcheck:: DESTINATION ${package_directory})
install(FILES scripts/cmake/causalcheckConfig.cmake scripts/cmake/CausalcheckAddTest.cmake
              ${PROJECT_BINARY_DIR}/causalcheckConfigVersion.cmake
        DESTINATION ${package_directory})

function(causalcheck_install_completion shell directory name)
  add_custom_command(TARGET causalcheck POST_BUILD
    COMMAND causalcheck completion ${shell} > completion.${shell}
    BYPRODUCTS completion.${shell})
  install(FILES ${PROJECT_BINARY_DIR}/completion.${shell} DESTINATION ${directory} RENAME ${name})
endfunction()
if(NOT CMAKE_CROSSCOMPILING)
  causalcheck_install_completion(bash ${share}/bash-completion/completions causalcheck)
  causalcheck_install_completion(zsh ${share}/zsh/vendor-completions _causalcheck)
  causalcheck_install_completion(fish ${share}/fish/vendor_completions.d causalcheck.fish)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The causalcheck maintainers")
  set(CPACK_PACKAGE_DESCRIPTION
      "A static analyzer for GPU kernels, multi-queue runtimes and AMD AIE dataflow programs.")
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  include(CPack)
endif()
