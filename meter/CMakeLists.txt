pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
find_library(PFM_LIBRARY pfm REQUIRED)
tunectl_library(meter
  SOURCES checkup.cc counters.cc energy.cc events.cc instruments.cc machine.cc sysfs.cc
  PUBLIC objective
  PRIVATE PkgConfig::hwloc ${PFM_LIBRARY})
