find_package(SQLiteCpp REQUIRED)
tunectl_library(db PUBLIC records PRIVATE SQLiteCpp PRECOMPILED messages)
