find_package(CLI11 REQUIRED)

set(slurm_script_file ${PROJECT_SOURCE_DIR}/deploy/slurm/tune-worker.sbatch)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${slurm_script_file})
file(READ ${slurm_script_file} slurm_script)
configure_file(slurm_script.h.in slurm_script.h @ONLY)

add_subdirectory(preload)
tunectl_library(client EXCEPT main.cc command_line.cc command_table.cc preload/
  PUBLIC build_records engine_child meter report
  PRIVATE dashboard host marks preload transport
  PRECOMPILED messages)

add_executable(tunectl main.cc command_line.cc command_table.cc)
target_link_libraries(tunectl PRIVATE client manual CLI11::CLI11)
tunectl_use_precompiled(tunectl unoptimised)

add_subdirectory(share)
