# tune-fortran, which is built where Flang's libraries are installed.
find_library(FLANG_SEMANTICS FortranSemantics HINTS ${LLVM_LIBRARY_DIR})
if(NOT FLANG_SEMANTICS)
  return()
endif()

# Flang's headers take only C++17, and long to compile, so all that needs them is one unit.
tunectl_library(flang_reader
  SOURCES expressions.cc parsing.cc procedures.cc statements.cc symbols.cc
  PUBLIC fortran_tree
  PRIVATE clang_libraries)
set_target_properties(flang_reader PROPERTIES CXX_STANDARD 17)
target_compile_options(flang_reader PRIVATE -O0)
target_compile_definitions(flang_reader PRIVATE FLANG_LITTLE_ENDIAN=1)
foreach(part Semantics Evaluate Parser Decimal Common)
  target_link_libraries(flang_reader PRIVATE ${LLVM_LIBRARY_DIR}/libFortran${part}.a)
endforeach()

add_executable(tune-fortran main.cc module_sources.cc)
target_link_libraries(tune-fortran PRIVATE base flang_reader)
tunectl_use_precompiled(tune-fortran messages)

# Flang's own modules, such as iso_c_binding, go with the program.
file(GLOB intrinsic_modules ${LLVM_INSTALL_PREFIX}/include/flang/*.mod)
file(COPY ${intrinsic_modules} DESTINATION ${PROJECT_BINARY_DIR}/lib/tunectl/fortran)
