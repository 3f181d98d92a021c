tunectl_test(engine_test LABEL end-to-end
  SOURCES build_test.cc engine_test.cc iteration_space_test.cc meaning_test.cc
          published_recipes_test.cc search_messages_test.cc
  LIBRARIES base engine frontend splice
  PROGRAMS tune-engine)

tunectl_test(drop_in_test LABEL correctness
  SOURCES drop_in_test.cc other_builds_test.cc refused_programs_test.cc
  LIBRARIES base
  PROGRAMS tunectl tune-engine)
target_compile_definitions(drop_in_test PRIVATE TUNECTL_C_COMPILER="${CMAKE_C_COMPILER}")
