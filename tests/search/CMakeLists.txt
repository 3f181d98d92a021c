tunectl_test(search_test LABEL unit SOURCES rounding_test.cc layouts_test.cc rules_test.cc search_test.cc
  LIBRARIES compiler_support codegen search splice)
