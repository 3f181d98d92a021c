find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

tunectl_library(client
  SOURCES json.cc kernel_file.cc kernel_flags.cc output.cc text.cc
          commands/apply.cc commands/candidates.cc commands/untune.cc
  PUBLIC engine_child machine nlohmann_json::nlohmann_json
  PRECOMPILE <nlohmann/json.hpp> <google/protobuf/message.h> <fmt/format.h>)

add_executable(tunectl main.cc command_table.cc)
target_link_libraries(tunectl PRIVATE client CLI11::CLI11)
target_compile_definitions(tunectl PRIVATE TUNECTL_VERSION="${PROJECT_VERSION}")
set_source_files_properties(command_table.cc PROPERTIES COMPILE_OPTIONS -O0)
