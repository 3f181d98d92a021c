#include "compiler/frontend/unit.h"

#include <clang/AST/Decl.h>
#include <fmt/format.h>

#include <algorithm>

#include "compiler/frontend/facts/placement.h"
#include "compiler/frontend/sites.h"
#include "compiler/frontend/source/parse.h"
#include "proto/kernel.pb.h"

namespace tunectl::frontend {
namespace {

using Functions = std::vector<const clang::FunctionDecl*>;

std::vector<std::string> namesOf(const Functions& functions) {
  std::vector<std::string> names;
  for (const clang::FunctionDecl* function : functions)
    names.push_back(function->getNameAsString());
  return names;
}

std::string listOf(const Functions& functions) {
  constexpr size_t kMostListed = 20;
  std::vector<std::string> names = namesOf(functions);
  if (names.size() > kMostListed) {
    names.resize(kMostListed);
    names.push_back(fmt::format("and {} more", functions.size() - kMostListed));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

int depthOf(const std::vector<ir::Control>& body) {
  int depth = 0;
  for (const ir::Control& control : body) {
    const int own = control.kind == ir::Control::Kind::Loop ? 1 : 0;
    depth = std::max({depth, own + depthOf(control.body), depthOf(control.otherwise)});
  }
  return depth;
}

/// Keeps those with the property, unless none has it.
void prefer(Functions& functions, const std::function<bool(const clang::FunctionDecl*)>& property) {
  if (std::ranges::any_of(functions, property)) std::erase_if(functions, std::not_fn(property));
}

}  // namespace

struct Unit::State {
  explicit State(const v1::Source& source)
      : path(source.main().path()),
        parse(source),
        program(parse.ast->getASTContext(), parse.ast->getPreprocessor(), parse.preprocessing) {
    const clang::SourceManager& sources = program.sources;
    for (const clang::Decl* decl : program.context.getTranslationUnitDecl()->decls()) {
      const auto* function = llvm::dyn_cast<clang::FunctionDecl>(decl);
      if (function && function->doesThisDeclarationHaveABody() &&
          sources.isWrittenInMainFile(sources.getExpansionLoc(function->getLocation()))) {
        functions.push_back(function);
      }
    }
  }

  const Findings& findingsOf(const clang::FunctionDecl& function) {
    if (!findings.contains(&function)) {
      runOnDeepStack([&] { findings[&function] = findRegions(program, function); });
    }
    return findings.at(&function);
  }

  [[noreturn]] void refuse(const clang::FunctionDecl& function) {
    const std::vector<Diagnostic>& notes = findingsOf(function).notes;
    if (!notes.empty()) throw InputError(notes.front());
    if (const auto marked = markedPartsOf(program, function); !marked.empty()) {
      throw InputError({locate(program.sources, marked[0].second), "the marked region has no loop",
                        "put #pragma scop before a whole nest, and #pragma endscop after it"});
    }
    throw InputError({locate(program.sources, function.getLocation()),
                      fmt::format("'{}' has no loop to tune", function.getNameAsString()),
                      "name the function that holds the loops with --function"});
  }

  /// The helpers that the function's regions take in, directly or not.
  void addInlined(const clang::FunctionDecl& function,
                  std::set<const clang::FunctionDecl*>& helpers) {
    const std::function<void(const clang::Stmt&, bool)> walk = [&](const clang::Stmt& stmt,
                                                                   bool isInside) {
      const auto* call = llvm::dyn_cast<clang::CallExpr>(&stmt);
      const clang::FunctionDecl* helper =
          call && call->getDirectCallee() ? call->getDirectCallee()->getDefinition() : nullptr;
      const auto holdsCall = [&](const BoundRegion& one) {
        return one.site.holds(program.offsetOf(stmt.getBeginLoc()));
      };
      if (helper && helper->getBody() &&
          (isInside || std::ranges::any_of(findingsOf(function).regions, holdsCall)) &&
          helpers.insert(helper).second) {
        walk(*helper->getBody(), true);
      }
      for (const clang::Stmt* child : stmt.children()) {
        if (child) walk(*child, isInside);
      }
    };
    runOnDeepStack([&] { walk(*function.getBody(), false); });
  }

  std::string path;
  Parse parse;
  Program program;
  Functions functions;
  std::map<const clang::FunctionDecl*, Findings> findings;
};

Unit::Unit(const v1::Source& source) : state_(std::make_unique<State>(source)) {}
Unit::~Unit() = default;

clang::ASTUnit& Unit::ast() const { return *state_->parse.ast; }

const Preprocessing& Unit::preprocessing() const { return state_->parse.preprocessing; }

Program& Unit::program() const { return state_->program; }

std::vector<std::string> Unit::definedFunctions() const { return namesOf(state_->functions); }

const clang::FunctionDecl& Unit::definition(const std::string& function) const {
  for (const clang::FunctionDecl* candidate : state_->functions) {
    if (candidate->getName() == function) return *candidate;
  }
  throw InputError({{state_->path},
                    fmt::format("the file defines no function '{}'", function),
                    state_->functions.empty() ? "" : "it defines " + listOf(state_->functions)});
}

std::vector<std::string> Unit::defaultFunctions() const {
  State& state = *state_;
  Functions candidates;
  std::ranges::copy_if(state.functions, std::back_inserter(candidates), [&](const auto* function) {
    return !markedPartsOf(state.program, *function).empty();
  });
  if (!candidates.empty()) return namesOf(candidates);

  candidates = state.functions;
  if (candidates.empty()) throw InputError({{state.path}, "the file defines no function"});
  prefer(candidates, [&](const auto* f) {
    return !state.findingsOf(*f).notes.empty() || !state.findingsOf(*f).regions.empty();
  });
  prefer(candidates, [&](const auto* f) { return !f->isMain(); });
  prefer(candidates, [&](const auto* f) { return !state.findingsOf(*f).regions.empty(); });
  if (state.findingsOf(*candidates[0]).regions.empty()) state.refuse(*candidates[0]);
  prefer(candidates, [&](const auto* f) {
    return std::ranges::any_of(state.findingsOf(*f).regions,
                               [](const BoundRegion& one) { return depthOf(one.region.body) > 1; });
  });
  std::set<const clang::FunctionDecl*> helpers;
  for (const clang::FunctionDecl* function : candidates) state.addInlined(*function, helpers);
  prefer(candidates, [&](const auto* f) { return !helpers.contains(f); });
  if (candidates.size() == 1) return namesOf(candidates);
  throw InputError({locate(state.program.sources, candidates[0]->getLocation()),
                    "several functions have loops to tune: " + listOf(candidates),
                    "name one or more with --function, or mark loops with #pragma scop"});
}

std::vector<LeftLoop> Unit::leftLoops(const std::string& function) const {
  return state_->findingsOf(definition(function)).leftLoops;
}

bool Unit::hasRegions(const std::string& function) const {
  return !state_->findingsOf(definition(function)).regions.empty();
}

host::BoundKernel Unit::kernel(const std::string& function) const {
  const clang::FunctionDecl& decl = definition(function);
  const Findings& findings = state_->findingsOf(decl);
  if (findings.regions.empty()) state_->refuse(decl);
  Program& program = state_->program;
  host::BoundKernel made = {{.function = function,
                             .location = locate(program.sources, decl.getLocation()),
                             .notes = findings.notes},
                            {.function = function,
                             .helpersAt = placeForHelpers(program, decl),
                             .reservedNames = reservedNamesOf(program)}};
  for (const auto& [region, site] : findings.regions) {
    made.kernel.regions.push_back(region);
    made.binding.sites.push_back(site);
  }
  return made;
}

}  // namespace tunectl::frontend
