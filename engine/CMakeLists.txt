tunectl_library(engine EXCEPT main.cc
  PUBLIC messages
  PRIVATE analysis base clang_libraries codegen frontend harness roofline search splice xfor
  PRECOMPILED clang)

add_executable(tune-engine main.cc)
target_link_libraries(tune-engine PRIVATE base clang_libraries engine frontend)
tunectl_use_precompiled(tune-engine clang)
