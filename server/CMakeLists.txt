tunectl_library(scheduling
  SOURCES finals.cc policy.cc precedents.cc proposer.cc scheduler.cc trial_log.cc tuning.cc
    worker_pool.cc
  PUBLIC db engine_child
  PRIVATE spdlog::spdlog
  PRECOMPILE <google/protobuf/map_field_inl.h> <spdlog/spdlog.h> <filesystem>)

add_executable(tune-server listener.cc local_worker.cc main.cc serve.cc)
target_link_libraries(tune-server PRIVATE daemon scheduling transport)
