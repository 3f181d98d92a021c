tunectl_library(marks SOURCES marks.cc PRIVATE base)
tunectl_library(splice SOURCES layout.cc markers.cc tokens.cc tuned_file.cc
  PUBLIC host PRIVATE clang_libraries marks
  PRECOMPILED clang)
