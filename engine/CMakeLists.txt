tunectl_library(engine
  SOURCES compile_commands.cc engine.cc inspect.cc meaning.cc parsed_source.cc search_messages.cc
    stored_code.cc user_files.cc uses.cc xfor_source.cc
  PUBLIC messages
  PRIVATE base clang_libraries codegen frontend harness search splice xfor)

add_executable(tune-engine main.cc)
target_link_libraries(tune-engine PRIVATE base clang_libraries engine frontend)
