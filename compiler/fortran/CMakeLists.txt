tunectl_library(fortran EXCEPT reader/
  PUBLIC fortran_tree host messages
  PRIVATE marks splice
  PRECOMPILED messages)
add_subdirectory(reader)
