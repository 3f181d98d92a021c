add_executable(tune-worker bench.cc main.cc work.cc)
target_link_libraries(tune-worker PRIVATE daemon engine_child meter transport)
