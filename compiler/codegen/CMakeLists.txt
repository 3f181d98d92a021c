tunectl_library(codegen
  SOURCES accumulators.cc allocation.cc bounds.cc buffers.cc build_macros.cc c_printer.cc
          compiler.cc dead_code.cc demands.cc failure_tests.cc guard.cc instructions.cc lanes.cc
          leftovers.cc loop_macros.cc nest.cc offload.cc outline.cc packs.cc padding.cc
          parameters.cc prefetches.cc prelude.cc region_function.cc registers.cc rounding.cc scan.cc
          selects.cc stages.cc steady.cc steady_loop.cc value_macros.cc vectorize.cc
          xfor_notation.cc
  PUBLIC transform)
target_precompile_headers(codegen REUSE_FROM model)
