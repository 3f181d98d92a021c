find_library(OPENMP_LIBRARY omp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
tunectl_library(jit EXCEPT main.cc
  PUBLIC build_command harness meter
  PRIVATE clang_libraries splice ${CMAKE_DL_LIBS}
  PRECOMPILED messages)
target_compile_definitions(jit PRIVATE TUNECTL_OPENMP_LIBRARY="${OPENMP_LIBRARY}")

add_executable(tune-runner main.cc)
target_link_libraries(tune-runner PRIVATE jit)
tunectl_use_precompiled(tune-runner messages)
