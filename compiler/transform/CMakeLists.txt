# The grammar alone needs no isl, so the server can have it too.
tunectl_library(recipe_syntax SOURCES syntax.cc PUBLIC base)

tunectl_library(transform EXCEPT syntax.cc
  PUBLIC analysis recipe_syntax
  PRECOMPILED isl)
