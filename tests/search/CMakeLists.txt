tunectl_test(search_test LABEL unit SOURCES rules_test.cc search_test.cc
  LIBRARIES compiler_support codegen search)
