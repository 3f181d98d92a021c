#include "compiler/frontend/unit.h"

#include <clang/AST/Decl.h>
#include <fmt/format.h>

#include "compiler/frontend/parse.h"
#include "proto/kernel.pb.h"

namespace tunectl::frontend {

struct Unit::State {
  explicit State(const v1::Source& source) : path(source.main().path()), parse(source) {
    const clang::SourceManager& sources = parse.ast->getSourceManager();
    for (const clang::Decl* decl : parse.ast->getASTContext().getTranslationUnitDecl()->decls()) {
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(decl);
      if (function && function->doesThisDeclarationHaveABody() &&
          sources.isWrittenInMainFile(sources.getExpansionLoc(function->getLocation()))) {
        functions.push_back(function);
      }
    }
  }

  std::string path;
  Parse parse;
  std::vector<const clang::FunctionDecl*> functions;
};

Unit::Unit(const v1::Source& source) : state_(std::make_unique<State>(source)) {}
Unit::~Unit() = default;

clang::ASTUnit& Unit::ast() const { return *state_->parse.ast; }

const clang::FunctionDecl& Unit::definition(const std::string& function) const {
  constexpr size_t kMostListed = 20;
  std::vector<std::string> names;
  for (const clang::FunctionDecl* candidate : state_->functions) {
    if (candidate->getName() == function) return *candidate;
    if (names.size() < kMostListed) names.push_back(candidate->getNameAsString());
  }
  if (state_->functions.size() > kMostListed) names.emplace_back("...");
  throw InputError({{state_->path},
                    fmt::format("the file defines no function '{}'", function),
                    names.empty() ? "" : fmt::format("it defines {}", fmt::join(names, ", "))});
}

}  // namespace tunectl::frontend
