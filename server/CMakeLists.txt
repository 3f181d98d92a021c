tunectl_library(scheduling EXCEPT certificate.cc listener.cc local_worker.cc main.cc serve.cc web/
  PUBLIC db engine_child
  PRIVATE generator spdlog::spdlog
  PRECOMPILED messages)

pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
find_library(GRPC_REFLECTION_LIBRARY grpc++_reflection HINTS ${grpc_LIBRARY_DIRS} REQUIRED)
add_executable(tune-server certificate.cc listener.cc local_worker.cc main.cc serve.cc
  web/api.cc web/metrics.cc web/routes.cc web/web.cc)
tunectl_compile_by_folder(tune-server)
target_link_libraries(tune-server PRIVATE daemon dashboard meter scheduling transport OpenSSL::SSL
  PkgConfig::httplib PkgConfig::prometheus ${GRPC_REFLECTION_LIBRARY})
tunectl_use_precompiled(tune-server messages)
