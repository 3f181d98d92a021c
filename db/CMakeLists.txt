find_package(SQLiteCpp REQUIRED)
tunectl_library(db SOURCES migrations.cc owners.cc store.cc PUBLIC records PRIVATE SQLiteCpp)
