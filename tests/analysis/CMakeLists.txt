tunectl_test(analysis_test LABEL unit SOURCES ioub_test.cc LIBRARIES analysis)

tunectl_test(bounds_test LABEL correctness
  SOURCES analyze_test.cc bounds_property_test.cc kernels.cc
  LIBRARIES engine random_nests)
set_source_files_properties(kernels.cc PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)

tunectl_test(offload_test LABEL correctness SOURCES offload_test.cc LIBRARIES base random_nests search splice)
