tunectl_library(engine EXCEPT main.cc
  PUBLIC messages
  PRIVATE analysis base build_command clang_libraries codegen fortran frontend harness marks roofline search splice xfor
  PRECOMPILED clang)

add_executable(tune-engine main.cc)
target_link_libraries(tune-engine PRIVATE base clang_libraries engine frontend)
tunectl_use_precompiled(tune-engine clang)
