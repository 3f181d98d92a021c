tunectl_library(scheduling
  SOURCES admission.cc archive.cc dispatch.cc finalists.cc finals.cc gate.cc ledger.cc pace.cc
    policy.cc precedents.cc privacy.cc proposer.cc scheduler.cc sharing.cc
    trial_log.cc tuning.cc worker_pool.cc
  PUBLIC db engine_child
  PRIVATE generator spdlog::spdlog
  PRECOMPILE <google/protobuf/map_field_inl.h> <spdlog/spdlog.h> <filesystem>)

pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection HINTS ${grpc_LIBRARY_DIRS} REQUIRED)
add_executable(tune-server certificate.cc listener.cc local_worker.cc main.cc serve.cc
  web/api.cc web/metrics.cc web/routes.cc web/web.cc)
target_link_libraries(tune-server PRIVATE daemon dashboard meter scheduling transport OpenSSL::SSL
  PkgConfig::httplib PkgConfig::prometheus ${GRPC_REFLECTION_LIBRARY})
