tunectl_library(ioub SOURCES footprint.cc ioub.cc orders.cc refit.cc tile_sizes.cc)
# The search evaluates these in its innermost loop.
target_compile_options(ioub PRIVATE -O2)

tunectl_library(analysis
  SOURCES bands.cc brascamp_lieb.cc counting.cc dataflow.cc iolb.cc local_buffers.cc operands.cc
          operations.cc partition.cc paths.cc pebbles.cc polynomial.cc regions.cc subspace.cc
          traffic.cc transfers.cc wavefront.cc
  PUBLIC ioub model PkgConfig::gmp)
target_precompile_headers(analysis REUSE_FROM model)
