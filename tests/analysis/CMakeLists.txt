tunectl_test(analysis_test LABEL unit SOURCES ioub_test.cc LIBRARIES analysis)
