tunectl_test(sizes_test LABEL unit SOURCES sizes_test.cc LIBRARIES harness)
