tunectl_library(harness
  PUBLIC frontend
  PRIVATE clang_libraries
  PRECOMPILED clang)
