find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)

tunectl_library(client
  SOURCES connection.cc contest.cc follow.cc goal.cc json.cc kernel_file.cc kernel_flags.cc lookup.cc
          output.cc private_server.cc progress.cc readings.cc summary.cc text.cc
          analysis/accelerator.cc analysis/plot.cc analysis/report_json.cc analysis/report_text.cc
          analysis/roofline.cc profile/profiled_program.cc commands/analyze.cc commands/profile.cc
          commands/apply.cc commands/best.cc commands/cancel.cc commands/candidates.cc
          commands/compare.cc commands/doctor.cc commands/export.cc commands/jobs.cc commands/show.cc
          commands/submit.cc commands/untune.cc commands/watch.cc commands/workers.cc
          commands/xfor.cc
  PUBLIC engine_child meter records roofline nlohmann_json::nlohmann_json
  PRIVATE transport
  PRECOMPILE <nlohmann/json.hpp> <google/protobuf/map_field_inl.h> <fmt/format.h>)

add_executable(tunectl main.cc command_table.cc)
target_link_libraries(tunectl PRIVATE client CLI11::CLI11)
set_source_files_properties(command_table.cc PROPERTIES COMPILE_OPTIONS -O0)
