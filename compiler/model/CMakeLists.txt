tunectl_library(model
  PUBLIC ir PkgConfig::isl
  PRECOMPILED isl)
# libstdc++ 12's stable_sort calls a function that it deprecates itself, and Clang 19 reports that.
target_compile_options(model PUBLIC -Wno-deprecated-declarations)
