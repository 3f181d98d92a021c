tunectl_library(transform
  SOURCES affine_steps.cc distribute.cc expand.cc fuse.cc operands.cc pack.cc parallel.cc permute.cc
          hints.cc recipe.cc register_tile.cc relax.cc replay.cc schedule.cc split.cc stage.cc store.cc tile.cc
  PUBLIC model)
target_precompile_headers(transform REUSE_FROM model)
