set(CPACK_PACKAGE_CONTACT "tunectl maintainers" CACHE STRING "The packages' maintainer")
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${packages_folder})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "autotuner for loops in C, C++ and Fortran")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/SetModes.cmake)
set(CPACK_COMPONENTS_ALL client server worker manual)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(same_release "(= ${PROJECT_VERSION})")

# No scan of the programs shows these: the headers that kernels include, and the OpenMP library.
set(CPACK_DEBIAN_CLIENT_PACKAGE_DEPENDS
  "libc6-dev, libclang-common-${LLVM_VERSION_MAJOR}-dev, libomp-${LLVM_VERSION_MAJOR}-dev")
set(CPACK_DEBIAN_CLIENT_PACKAGE_SUGGESTS "tunectl")
set(CPACK_DEBIAN_CLIENT_DESCRIPTION
  "The tunectl command: all that a machine needs to build with tuned kernels,\n\
or to send kernels to a server.")

set(CPACK_DEBIAN_SERVER_DESCRIPTION "The server, which keeps jobs and results.")
set(CPACK_DEBIAN_WORKER_DESCRIPTION "The worker, which compiles, verifies and times candidates.")
foreach(daemon server worker)
  string(TOUPPER ${daemon} component)
  set(CPACK_DEBIAN_${component}_PACKAGE_DEPENDS "tunectl-client ${same_release}") # For tune-engine.
  foreach(script postinst prerm)
    configure_file(${script} ${daemon}/${script} @ONLY)
    list(APPEND CPACK_DEBIAN_${component}_PACKAGE_CONTROL_EXTRA
      ${CMAKE_CURRENT_BINARY_DIR}/${daemon}/${script})
  endforeach()
endforeach()

if(TARGET tune-fortran)
  list(APPEND CPACK_COMPONENTS_ALL fortran)
  set(CPACK_DEBIAN_FORTRAN_DESCRIPTION "What lets tunectl read Fortran.")
  set(CPACK_DEBIAN_FORTRAN_PACKAGE_DEPENDS "tunectl-client ${same_release}")
  set(CPACK_DEBIAN_FORTRAN_PACKAGE_RECOMMENDS gfortran)
endif()

set(CPACK_DEBIAN_MANUAL_PACKAGE_SUGGESTS tunectl-fortran)
set(CPACK_DEBIAN_MANUAL_PACKAGE_NAME tunectl)
set(CPACK_DEBIAN_MANUAL_PACKAGE_DEPENDS
  "tunectl-client ${same_release}, tunectl-server ${same_release}, tunectl-worker ${same_release}")
set(CPACK_DEBIAN_MANUAL_PACKAGE_RECOMMENDS "gcc | c-compiler")
set(CPACK_DEBIAN_MANUAL_DESCRIPTION
  "All that it takes to tune on one machine, with the manual and examples.")

include(CPack)

# CPack's own target would build the tests too.
add_custom_target(debs
  COMMAND ${CMAKE_CPACK_COMMAND} --config ${PROJECT_BINARY_DIR}/CPackConfig.cmake
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${packages_folder}/_CPack_Packages
  VERBATIM)
add_dependencies(debs product)
