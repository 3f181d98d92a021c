tunectl_library(ir SOURCES expr.cc folds.cc linear.cc stmt.cc sums.cc syntax.cc type.cc PUBLIC base)
