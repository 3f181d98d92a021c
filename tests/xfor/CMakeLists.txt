find_package(nlohmann_json REQUIRED)

tunectl_test(xfor_test LABEL correctness
  SOURCES language_test.cc program.cc property_test.cc tuning_test.cc ../service/site.cc
  LIBRARIES base nlohmann_json::nlohmann_json
  PROGRAMS tunectl tune-server tune-worker tune-engine tune-runner)
target_compile_definitions(xfor_test PRIVATE TUNECTL_C_COMPILER="${CMAKE_C_COMPILER}")

# The translator is compiled again, with coverage and sanitizers. See fuzz.cc for its use.
get_target_property(sources xfor SOURCES)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/compiler/xfor/)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_executable(fuzz-xfor EXCLUDE_FROM_ALL fuzz.cc ${sources})
target_compile_options(fuzz-xfor PRIVATE ${sanitizers} -g1)
target_link_options(fuzz-xfor PRIVATE ${sanitizers})
target_link_libraries(fuzz-xfor PRIVATE codegen frontend splice)
set_target_properties(fuzz-xfor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
