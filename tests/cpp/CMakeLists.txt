tunectl_test(cpp_test LABEL correctness
  SOURCES cases_test.cc
  LIBRARIES base codegen frontend search splice)
