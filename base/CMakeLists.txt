tunectl_library(base
  SOURCES child.cc descriptor.cc error.cc files.cc framing.cc process.cc spawn.cc
  PUBLIC protobuf::libprotobuf)
