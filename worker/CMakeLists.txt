add_executable(tune-worker bench.cc main.cc shift.cc work.cc)
target_link_libraries(tune-worker PRIVATE daemon engine_child generator meter transport)
