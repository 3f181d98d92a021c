tunectl_library(frontend
  SOURCES aggregates.cc arithmetic.cc body.cc bounds.cc calls.cc dead_stores.cc diagnostics.cc
    effects.cc estimates.cc expansion.cc expressions.cc flat_loops.cc gather.cc indexer.cc
    compiler_macros.cc invocation.cc liveness.cc locals.cc loops.cc naming.cc parse.cc place.cc
    placement.cc pointers.cc polynomial.cc pragmas.cc preprocessing.cc program.cc read_in.cc
    recurrences.cc region.cc reliance.cc sites.cc source_text.cc statements.cc storage.cc strides.cc
    subscripts.cc symbols.cc types.cc unit.cc usage.cc variables.cc attributes.cc build_checks.cc
    errno_use.cc evaluation_order.cc header_helpers.cc openmp_clauses.cc outside_macros.cc reach.cc
    sample_call.cc skipped_code.cc type_checks.cc user_files.cc bits.cc constants.cc counters.cc
    failures.cc jumps.cc presence.cc tables.cc variable_reads.cc
  PUBLIC ir messages
  PRIVATE clang_libraries
  PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/Attr.h> <clang/AST/Expr.h> <clang/AST/Stmt.h>
    <clang/Frontend/ASTUnit.h> <clang/Lex/Preprocessor.h> <fmt/format.h>)
target_compile_definitions(frontend PRIVATE
  TUNECTL_CLANG_RESOURCE_DIR="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")
