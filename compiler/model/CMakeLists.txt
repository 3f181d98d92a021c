tunectl_library(model
  SOURCES accesses.cc affine.cc dependences.cc extract.cc fusing.cc inspector.cc legality.cc poly.cc
          privatize.cc program.cc schedule.cc to_expr.cc
  PUBLIC ir PkgConfig::isl
  PRECOMPILE <isl/cpp.h> <fmt/format.h> <algorithm> <functional> <map> <optional> <ranges> <set>)
# libstdc++ 12's stable_sort calls a function that it deprecates itself, and Clang 19 reports that.
target_compile_options(model PUBLIC -Wno-deprecated-declarations)
