tunectl_test(base_test LABEL unit SOURCES files_test.cc process_test.cc LIBRARIES base messages)
