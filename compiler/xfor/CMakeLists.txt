tunectl_library(xfor
  PUBLIC splice
  PRIVATE codegen frontend
  PRECOMPILED isl)
