tunectl_test(quality_test LABEL quality SOURCES assembly.cc quality_test.cc steady_state.cc
  LIBRARIES base codegen random_nests search splice)
