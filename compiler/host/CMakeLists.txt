tunectl_library(host PUBLIC ir)
