find_package(nlohmann_json REQUIRED)

tunectl_library(report
  PUBLIC records roofline nlohmann_json::nlohmann_json
  PRECOMPILED messages)
