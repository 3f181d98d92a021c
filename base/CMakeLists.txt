tunectl_library(base SOURCES error.cc)
