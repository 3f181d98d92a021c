add_executable(bench-service EXCLUDE_FROM_ALL main.cc simulated_worker.cc stand_in_engine.cc)
target_link_libraries(bench-service PRIVATE engine_child generator transport)
add_dependencies(bench-service tune-engine tune-server)
