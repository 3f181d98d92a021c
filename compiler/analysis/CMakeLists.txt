file(GLOB ioub_sources CONFIGURE_DEPENDS ioub/*.cc)
tunectl_library(ioub SOURCES ${ioub_sources})
# The search evaluates these in its innermost loop.
target_compile_options(ioub PRIVATE -O2)

tunectl_library(analysis EXCEPT ioub/
  PUBLIC ioub model PkgConfig::gmp
  PRECOMPILED isl)
