tunectl_library(engine
  SOURCES build.cc compile_commands.cc dialect.cc predefined.cc
    engine.cc excerpt.cc forms.cc inspect.cc instrument.cc iteration_space.cc
    meaning.cc parsed_source.cc search_messages.cc stored_code.cc user_files.cc uses.cc xfor_source.cc
    study/analyze.cc study/array_regions.cc study/brackets.cc study/demands.cc study/offloading.cc
    study/simulation.cc study/study.cc
  PUBLIC messages
  PRIVATE analysis base clang_libraries codegen frontend harness roofline search splice xfor)

add_executable(tune-engine main.cc)
target_link_libraries(tune-engine PRIVATE base clang_libraries engine frontend)
