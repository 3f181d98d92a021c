tunectl_test(splice_test LABEL unit SOURCES tuned_file_test.cc LIBRARIES splice)
