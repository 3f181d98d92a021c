tunectl_library(host PUBLIC ir PRIVATE base)
