find_package(Eigen3 REQUIRED NO_MODULE)
tunectl_library(search
  SOURCES cache_tiles.cc chooser.cc draft.cc holes.cc innermost_rules.cc isl_scheduler.cc
          least_loads.cc nest_rules.cc
          perturb.cc population.cc profile.cc ranking.cc register_model.cc restructure.cc rewrites.cc
          sinking.cc space.cc storage_rules.cc strategy.cc surrogate.cc tiling_rules.cc
  PUBLIC codegen
  PRIVATE Eigen3::Eigen)
target_precompile_headers(search REUSE_FROM model)
