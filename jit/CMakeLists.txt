pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
tunectl_library(machine SOURCES machine.cc PUBLIC base messages PRIVATE PkgConfig::hwloc)
