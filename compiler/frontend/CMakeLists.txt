tunectl_library(frontend
  SOURCES diagnostics.cc gather.cc invocation.cc parse.cc preprocessing.cc unit.cc
  PUBLIC ir messages
  PRIVATE clang_libraries
  PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/Expr.h> <clang/AST/Stmt.h>
    <clang/Frontend/ASTUnit.h> <clang/Lex/Preprocessor.h> <fmt/format.h>)
target_compile_definitions(frontend PRIVATE
  TUNECTL_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
