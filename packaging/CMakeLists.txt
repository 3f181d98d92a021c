# Programs find each other in their own folder, so an installation can be moved.
install(TARGETS tunectl tune-engine COMPONENT client)
install(TARGETS tune-server COMPONENT server)
install(TARGETS tune-worker tune-runner COMPONENT worker)

set(deploy ${PROJECT_SOURCE_DIR}/deploy)
foreach(daemon server worker)
  install(FILES ${deploy}/systemd/tune-${daemon}.service
    DESTINATION lib/systemd/system COMPONENT ${daemon})
endforeach()
install(FILES ${deploy}/udev/90-tunectl-rapl.rules DESTINATION lib/udev/rules.d COMPONENT worker)

install(FILES ../README.md ../ARCHITECTURE.md DESTINATION share/doc/tunectl COMPONENT manual)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/tunectl COMPONENT manual)

set(programs tunectl tune-engine tune-runner tune-server tune-worker)
if(TARGET tune-fortran)
  list(APPEND programs tune-fortran)
  install(TARGETS tune-fortran COMPONENT fortran)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/tunectl/fortran DESTINATION lib/tunectl COMPONENT fortran)
endif()
# CMake would end the search path of a program that it installs with a colon, and the program would
# then load libraries from whichever folder it is run in. Debian's libraries need no search path.
set_target_properties(${programs} PROPERTIES SKIP_BUILD_RPATH ON)

# All that is installed, and none of the tests.
add_custom_target(product)
add_dependencies(product ${programs} manuals)

set(packages_folder ${PROJECT_BINARY_DIR}/packages)
add_subdirectory(archive)
add_subdirectory(debian)
add_subdirectory(tests)
