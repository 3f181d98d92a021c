# Headers that many targets share, each set parsed once. A target must be optimised as its set is.

# tunectl_precompile(SET OPTIONS HEADERS...)
function(tunectl_precompile set options)
  file(CONFIGURE OUTPUT precompiled_${set}.cc CONTENT "")
  add_library(precompiled_${set} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled_${set}.cc)
  target_link_libraries(precompiled_${set} PRIVATE project_options)
  target_compile_options(precompiled_${set} PRIVATE ${options})
  target_precompile_headers(precompiled_${set} PRIVATE
    <algorithm> <chrono> <filesystem> <functional> <map> <memory> <optional> <ranges> <set> <string>
    <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()

function(tunectl_use_precompiled name set)
  get_target_property(options precompiled_${set} COMPILE_OPTIONS)
  if(options)
    target_compile_options(${name} PRIVATE ${options})
  endif()
  target_precompile_headers(${name} REUSE_FROM precompiled_${set})
endfunction()

set(protobuf_headers <google/protobuf/generated_message_reflection.h> <google/protobuf/message.h>
  <google/protobuf/map_field_inl.h>)
tunectl_precompile(messages "" ${protobuf_headers})
tunectl_precompile(isl "" <isl/cpp.h>)
tunectl_precompile(clang "" ${protobuf_headers} <clang/AST/ASTContext.h> <clang/AST/Attr.h>
  <clang/AST/Expr.h> <clang/AST/Stmt.h> <clang/Frontend/ASTUnit.h> <clang/Lex/Preprocessor.h>)
target_link_libraries(precompiled_clang PRIVATE clang_libraries)
# For code that only passes messages on, where optimising would double the build and gain nothing.
tunectl_precompile(unoptimised -O0 ${protobuf_headers} <nlohmann/json.hpp> <grpcpp/grpcpp.h>)
tunectl_precompile(tests -O0 ${protobuf_headers} <nlohmann/json.hpp> <gmock/gmock.h>)
target_link_libraries(precompiled_tests PRIVATE GTest::gmock)
