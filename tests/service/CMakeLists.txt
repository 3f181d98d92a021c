find_package(SQLiteCpp REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cc)
tunectl_test(service_unit_test LABEL unit SOURCES ${unit_sources}
  LIBRARIES client scheduling SQLiteCpp)

pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
add_executable(without_landlock without_landlock.cc)
target_link_libraries(without_landlock PRIVATE seccomp)
set_target_properties(without_landlock PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_library(calendar_ahead MODULE calendar_ahead.cc)
set_target_properties(calendar_ahead PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

find_package(yaml-cpp REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS builds/*.cc cluster/*.cc commands/*.cc)
tunectl_test(service_test LABEL end-to-end SOURCES site.cc ${sources}
  LIBRARIES generator transport nlohmann_json::nlohmann_json PkgConfig::httplib SQLiteCpp yaml-cpp
  PROGRAMS tunectl tune-engine tune-runner tune-server tune-worker without_landlock calendar_ahead
  LONG Faults.RandomKillsAndFreezesLoseNothing=45
       Faults.AWorkerOutlastsACutLink=35 Faults.AFrozenWorkersTaskGoesToAnother=30
       Objectives.EnergyAndTimePickDifferentWinnersFromOneJob=30)
