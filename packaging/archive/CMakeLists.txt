set(assemble_archive ${CMAKE_CURRENT_SOURCE_DIR}/assemble
  ${PROJECT_BINARY_DIR} ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR} ${OPENMP_LIBRARY})
set(assemble_archive ${assemble_archive} PARENT_SCOPE)

set(name tunectl-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
add_custom_target(archive
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${name}
  COMMAND ${assemble_archive} ${name}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${packages_folder}
  COMMAND tar --create --gzip --file ${packages_folder}/${name}.tar.gz --owner 0 --group 0
          --mode a+rX,go-w --sort name --remove-files ${name}
  VERBATIM)
add_dependencies(archive product)
