tunectl_library(xfor
  SOURCES bodies.cc cursor.cc emit.cc file.cc formula.cc instances.cc parse.cc
  PUBLIC splice
  PRIVATE codegen frontend)
target_precompile_headers(xfor REUSE_FROM model)
