tunectl_library(ir SOURCES expr.cc stmt.cc syntax.cc type.cc PUBLIC base)
