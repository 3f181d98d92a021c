find_package(nlohmann_json REQUIRED)

tunectl_library(report
  SOURCES json.cc plot.cc readings.cc roofline.cc summary.cc text.cc trial_tables.cc
  PUBLIC records roofline nlohmann_json::nlohmann_json
  PRECOMPILE <nlohmann/json.hpp> <google/protobuf/map_field_inl.h> <fmt/format.h>)
