tunectl_library(analysis SOURCES footprint.cc ioub.cc orders.cc tile_sizes.cc)
# The search evaluates these in its innermost loop.
target_compile_options(analysis PRIVATE -O2)
