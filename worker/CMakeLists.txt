add_executable(tune-worker bench.cc main.cc shift.cc work.cc)
tunectl_compile_by_folder(tune-worker)
target_link_libraries(tune-worker PRIVATE daemon engine_child generator meter transport)
tunectl_use_precompiled(tune-worker unoptimised)
