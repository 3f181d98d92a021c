tunectl_test(search_test LABEL unit SOURCES search_test.cc LIBRARIES compiler_support codegen search)
