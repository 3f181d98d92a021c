find_package(SQLiteCpp REQUIRED)
find_package(nlohmann_json REQUIRED)

tunectl_test(service_unit_test LABEL unit
  SOURCES client_test.cc policy_test.cc store_test.cc
  LIBRARIES client scheduling SQLiteCpp)

tunectl_test(service_test LABEL end-to-end
  SOURCES analyze_test.cc cluster_test.cc commands_test.cc compare_test.cc objectives_test.cc
          private_server_test.cc protocol_test.cc site.cc
  LIBRARIES generator transport nlohmann_json::nlohmann_json
  PROGRAMS tunectl tune-engine tune-runner tune-server tune-worker)
target_precompile_headers(service_test PRIVATE <gmock/gmock.h> <nlohmann/json.hpp>)
