pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
find_library(PFM_LIBRARY pfm REQUIRED)
tunectl_library(meter
  PUBLIC objective
  PRIVATE engine_child PkgConfig::hwloc ${PFM_LIBRARY}
  PRECOMPILED messages)
