find_package(Eigen3 REQUIRED NO_MODULE)
tunectl_library(search
  PUBLIC codegen
  PRIVATE Eigen3::Eigen
  PRECOMPILED isl)
