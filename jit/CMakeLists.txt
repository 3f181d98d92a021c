find_library(OPENMP_LIBRARY omp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
tunectl_library(jit
  SOURCES advice.cc allocator.cc baseline.cc builder.cc cells.cc child.cc comparison.cc compile.cc
    coverage.cc expectation.cc extents.cc fill.cc fusing_search.cc hooks.cc hot_loop.cc initialise.cc isolate.cc
    layout.cc libraries.cc linker.cc machine_code.cc mapping.cc objects.cc other_sizes.cc race.cc
    reduction.cc reference.cc rig.cc roof.cc rotation.cc rounding.cc session.cc shared_library.cc
    source_tree.cc timing.cc trial.cc user_build.cc verifier.cc workload.cc
  PUBLIC build_command harness meter
  PRIVATE clang_libraries splice ${CMAKE_DL_LIBS}
  PRECOMPILE <algorithm> <chrono> <functional> <map> <set> <fmt/format.h>
    <google/protobuf/generated_message_reflection.h> <google/protobuf/message.h>)
target_compile_definitions(jit PRIVATE TUNECTL_OPENMP_LIBRARY="${OPENMP_LIBRARY}")

add_executable(tune-runner main.cc)
target_link_libraries(tune-runner PRIVATE jit)
