tunectl_library(harness
  SOURCES assignment.cc default_sizes.cc definitions.cc describe.cc expose_results.cc harness.cc
    insertions.cc size_comments.cc sizes.cc supply_readings.cc survey.cc usage.cc
  PUBLIC frontend
  PRIVATE clang_libraries
  PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/Expr.h> <clang/AST/Stmt.h> <fmt/format.h>)
