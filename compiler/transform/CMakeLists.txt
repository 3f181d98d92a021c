tunectl_library(transform
  SOURCES affine_steps.cc band_steps.cc collapse.cc contract.cc distribute.cc expand.cc fuse.cc
          fusing_survey.cc hints.cc offload.cc offsets.cc operands.cc
          pack.cc parallel.cc permute.cc recipe.cc register_tile.cc relax.cc replay.cc rewrite.cc
          routes.cc schedule.cc split.cc stage.cc store.cc tile.cc unsum.cc
  PUBLIC analysis)
target_precompile_headers(transform REUSE_FROM model)
