find_package(CLI11 REQUIRED)

set(slurm_script_file ${PROJECT_SOURCE_DIR}/deploy/slurm/tune-worker.sbatch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${slurm_script_file})
file(READ ${slurm_script_file} slurm_script)
configure_file(slurm_script.h.in slurm_script.h @ONLY)

tunectl_library(client
  SOURCES best_file.cc connection.cc contest.cc depfile.cc follow.cc goal.cc kernel_file.cc
          kernel_flags.cc lock_file.cc lock_options.cc lock_text.cc lookup.cc old_results.cc output.cc
          output_file.cc private_server.cc progress.cc reading_cache.cc terminal_text.cc vendor.cc
          analysis/accelerator.cc analysis/report_json.cc analysis/report_text.cc
          launcher/compiler_words.cc launcher/leftovers.cc launcher/stand_in.cc
          profile/profiled_program.cc
          commands/analyze.cc commands/apply.cc commands/backup.cc commands/best.cc commands/cancel.cc
          commands/candidates.cc commands/cc.cc commands/compare.cc commands/dashboard.cc
          commands/doctor.cc commands/export.cc commands/forget.cc commands/import.cc commands/jobs.cc
          commands/lock.cc commands/profile.cc commands/prune.cc commands/report.cc commands/resume.cc
          commands/share.cc commands/show.cc commands/start_workers.cc commands/submit.cc commands/tokens.cc
          commands/untune.cc commands/watch.cc commands/workers.cc commands/xfor.cc
  PUBLIC build_records engine_child meter report
  PRIVATE dashboard marks transport
  PRECOMPILE <nlohmann/json.hpp> <google/protobuf/map_field_inl.h> <fmt/format.h> <filesystem>)

add_executable(tunectl main.cc command_line.cc command_table.cc)
target_link_libraries(tunectl PRIVATE client manual CLI11::CLI11)
set_source_files_properties(command_line.cc command_table.cc PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(share)
