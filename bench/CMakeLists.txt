# None of these is built unless it is named.
add_executable(bench-service EXCLUDE_FROM_ALL
  service/main.cc service/simulated_worker.cc service/stand_in_engine.cc)
target_link_libraries(bench-service PRIVATE engine_child generator transport)
add_dependencies(bench-service tune-engine tune-server)

add_executable(bench-false-wins EXCLUDE_FROM_ALL false_wins/main.cc ../tests/jit/runner_client.cc)
target_link_libraries(bench-false-wins PRIVATE ir messages)
target_compile_definitions(bench-false-wins PRIVATE TUNECTL_BIN_DIR="${PROJECT_BINARY_DIR}/bin")
add_dependencies(bench-false-wins tune-runner)
