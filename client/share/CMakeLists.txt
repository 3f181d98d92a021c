# What other programs read, laid out in the build tree as it is when installed.
include(CMakePackageConfigHelpers)

set(package ${PROJECT_BINARY_DIR}/share/cmake/Tunectl)
configure_file(TunectlConfig.cmake ${package}/TunectlConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/TunectlConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(DIRECTORY ${package} DESTINATION share/cmake COMPONENT client)

install(FILES completion.bash RENAME tunectl DESTINATION share/bash-completion/completions COMPONENT client)
install(FILES completion.zsh RENAME _tunectl DESTINATION share/zsh/vendor-completions COMPONENT client)
install(FILES completion.fish RENAME tunectl.fish DESTINATION share/fish/vendor_completions.d COMPONENT client)

set(programs tunectl tune-server tune-worker)
set(components client server worker)
foreach(program component IN ZIP_LISTS programs components)
  add_custom_command(OUTPUT ${program}.1 COMMAND ${program} --manual > ${program}.1 DEPENDS ${program})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${program}.1 DESTINATION share/man/man1 COMPONENT ${component})
endforeach()
list(TRANSFORM programs APPEND .1)
add_custom_target(manuals ALL DEPENDS ${programs})
