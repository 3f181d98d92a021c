find_package(SQLiteCpp REQUIRED)
find_package(nlohmann_json REQUIRED)

tunectl_test(service_unit_test LABEL unit
  SOURCES client_test.cc limits_test.cc pace_test.cc policy_test.cc store_test.cc
  LIBRARIES client scheduling SQLiteCpp)

pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
add_executable(without_landlock without_landlock.cc)
target_link_libraries(without_landlock PRIVATE seccomp)
set_target_properties(without_landlock PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

tunectl_test(service_test LABEL end-to-end
  SOURCES access_test.cc analyze_test.cc builds_test.cc cluster_test.cc commands_test.cc
          compare_test.cc confinement_test.cc deploy_test.cc faults_test.cc lookup_test.cc
          objectives_test.cc operation_test.cc outputs_test.cc privacy_test.cc private_server_test.cc
          programs_test.cc protocol_test.cc released_test.cc site.cc
  LIBRARIES generator transport nlohmann_json::nlohmann_json PkgConfig::httplib SQLiteCpp
  PROGRAMS tunectl tune-engine tune-runner tune-server tune-worker without_landlock)
target_precompile_headers(service_test PRIVATE <gmock/gmock.h> <nlohmann/json.hpp>)
