tunectl_library(codegen
  SOURCES accumulators.cc bounds.cc buffers.cc c_printer.cc compiler.cc dead_code.cc guard.cc
          failure_tests.cc
          lanes.cc nest.cc offload.cc outline.cc packs.cc padding.cc prefetches.cc prelude.cc
          region_function.cc registers.cc scan.cc selects.cc stages.cc steady.cc steady_loop.cc
          vectorize.cc xfor_notation.cc
  PUBLIC transform)
target_precompile_headers(codegen REUSE_FROM model)
