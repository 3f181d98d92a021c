tunectl_library(base
  SOURCES descriptor.cc error.cc framing.cc process.cc spawn.cc
  PUBLIC protobuf::libprotobuf)
