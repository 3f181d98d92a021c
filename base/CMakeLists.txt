tunectl_library(base
  SOURCES child.cc descriptor.cc error.cc files.cc framing.cc hash.cc process.cc spawn.cc
  PUBLIC protobuf::libprotobuf
  PRIVATE OpenSSL::Crypto)
