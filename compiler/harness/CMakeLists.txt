tunectl_library(harness
  SOURCES assignment.cc default_sizes.cc definitions.cc describe.cc harness.cc size_comments.cc
    sizes.cc survey.cc usage.cc
  PUBLIC frontend
  PRIVATE clang_libraries
  PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/Expr.h> <clang/AST/Stmt.h> <fmt/format.h>)
