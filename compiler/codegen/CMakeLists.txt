tunectl_library(codegen
  PUBLIC host transform
  PRECOMPILED isl)
