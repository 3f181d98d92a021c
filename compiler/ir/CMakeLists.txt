tunectl_library(ir PUBLIC base)
