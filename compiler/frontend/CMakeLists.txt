tunectl_library(frontend
  PUBLIC host messages
  PRIVATE clang_libraries model
  PRECOMPILED clang)
target_compile_definitions(frontend PRIVATE
  TUNECTL_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}"
  TUNECTL_LIBCXX_HEADERS="${LLVM_INSTALL_PREFIX}/include/c++/v1")
