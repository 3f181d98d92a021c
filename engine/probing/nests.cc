#include "engine/probing/nests.h"

#include <clang/AST/Decl.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/placement.h"
#include "compiler/frontend/facts/syntax.h"
#include "compiler/harness/sizes.h"
#include "proto/kernel.pb.h"

namespace tunectl::engine {
namespace {

using llvm::dyn_cast;
using llvm::dyn_cast_or_null;

constexpr double kBriefIterations = 100;

class IterationBound {
 public:
  explicit IterationBound(frontend::Program& program) : program_(program) {}

  /// Of those parts of the statement that start in the span.
  double within(const clang::Stmt* stmt, frontend::Span span) {
    if (stmt == nullptr) return 0;
    const frontend::Span own = program_.spanOf(stmt->getSourceRange());
    if (span.contains(own.begin)) return of(stmt);
    double sum = 0;
    if (own.begin > span.begin || own.end < span.begin) return sum;
    for (const clang::Stmt* child : stmt->children()) sum += within(child, span);
    return sum;
  }

 private:
  double of(const clang::Stmt* stmt) {
    if (stmt == nullptr) return 0;
    if (--budget_ < 0) return INFINITY;
    const auto loop = frontend::loopPartsOf(*stmt);
    if (loop && !frontend::runsOnce(*stmt)) return tripsOf(*loop) * std::max(1.0, of(loop->body));
    double sum = 0;
    if (const auto* call = dyn_cast<clang::CallExpr>(stmt)) {
      const clang::FunctionDecl* callee = call->getDirectCallee();
      if (callee == nullptr || (!callee->hasBody() && callee->getBuiltinID() == 0)) return INFINITY;
      sum = of(callee->getBody());
    }
    for (const clang::Stmt* child : frontend::partsOf(*stmt)) sum += of(child);
    return sum;
  }

  double tripsOf(const frontend::LoopParts& loop) const {
    const clang::Expr* start = nullptr;
    if (const auto* assignment = dyn_cast_or_null<clang::BinaryOperator>(loop.init)) {
      start = assignment->getRHS();
    } else if (const auto* declarations = dyn_cast_or_null<clang::DeclStmt>(loop.init)) {
      if (const auto* counter = dyn_cast<clang::VarDecl>(*declarations->decl_begin()))
        start = counter->getInit();
    }
    const auto* test = dyn_cast_or_null<clang::BinaryOperator>(loop.condition);
    clang::Expr::EvalResult first;
    clang::Expr::EvalResult last;
    if (start == nullptr || test == nullptr || !test->isRelationalOp() ||
        !start->EvaluateAsInt(first, program_.context) ||
        !test->getRHS()->EvaluateAsInt(last, program_.context))
      return INFINITY;
    const auto valueOf = [](const clang::Expr::EvalResult& result) {
      return result.Val.getInt().roundToDouble(result.Val.getInt().isSigned());
    };
    return std::abs(valueOf(last) - valueOf(first)) + 1;
  }

  frontend::Program& program_;
  int budget_ = 10'000;  ///< Calls may be recursive.
};

void findOutermost(const clang::Stmt* stmt, std::vector<const clang::Stmt*>& loops) {
  if (stmt == nullptr || llvm::isa<clang::Expr>(stmt)) return;
  if (frontend::loopPartsOf(*stmt) && !frontend::runsOnce(*stmt)) return loops.push_back(stmt);
  for (const clang::Stmt* child : stmt->children()) findOutermost(child, loops);
}

void addNestsOf(frontend::Program& program, const clang::FunctionDecl& function,
                std::vector<HeaderNest>& nests) {
  const clang::SourceManager& sources = program.sources;
  std::vector<const clang::Stmt*> loops;
  findOutermost(function.getBody(), loops);
  for (const clang::Stmt* loop : loops) {
    const clang::FileID id = sources.getFileID(loop->getBeginLoc());
    const clang::OptionalFileEntryRef file = sources.getFileEntryRefForID(id);
    if (!file || id != sources.getFileID(sources.getExpansionLoc(loop->getEndLoc()))) continue;
    const frontend::Prefix prefix = program.prefixOf(*loop);
    const frontend::Span span = {prefix.begin, frontend::endOf(program, *loop)};
    const frontend::SourceText& text = program.textAt(loop->getBeginLoc());
    if (prefix.role == frontend::PragmaRole::Foreign ||
        text.groupAt(span.begin) != text.groupAt(span.end) || isBrief(program, function, span))
      continue;
    nests.push_back({std::filesystem::absolute(file->getName().str()).lexically_normal(),
                     frontend::writtenNameOf(function), span});
  }
}

}  // namespace

bool isBrief(frontend::Program& program, const clang::FunctionDecl& function, frontend::Span span) {
  return IterationBound(program).within(function.getBody(), span) <= kBriefIterations;
}

std::set<std::string> sizesOf(const frontend::Unit& unit, const host::BoundKernel& kernel) try {
  v1::KernelSpec spec;
  spec.set_function(kernel.binding.function);
  harness::settleSizes(unit, kernel, [](const ir::Sizes&) { return 0.0; }, spec);
  std::set<std::string> names;
  for (const v1::Size& size : spec.sizes()) names.insert(size.name());
  return names;
} catch (const InputError&) {
  return {};
}

std::vector<HeaderNest> nestsInHeaders(frontend::Program& program) {
  const clang::SourceManager& sources = program.sources;
  std::vector<HeaderNest> nests;
  for (const clang::FunctionDecl* function : program.definitions) {
    if (function->isConstexpr()) continue;
    const clang::SourceLocation place = sources.getExpansionLoc(function->getLocation());
    if (!sources.isWrittenInMainFile(place) && !sources.isInSystemHeader(place))
      addNestsOf(program, *function, nests);
  }
  // A header that is included twice has one text.
  std::set<std::pair<std::string, unsigned>> seen;
  std::erase_if(nests, [&](const HeaderNest& nest) {
    return !seen.emplace(nest.header, nest.span.begin).second;
  });
  return nests;
}

}  // namespace tunectl::engine
