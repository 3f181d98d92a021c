#include "compiler/frontend/unit.h"

#include <clang/Frontend/ASTUnit.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Support/thread.h>

#include <algorithm>
#include <exception>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/facts/placement.h"
#include "compiler/frontend/sites.h"
#include "compiler/frontend/source/compiler_macros.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/invocation.h"
#include "compiler/frontend/values/body.h"
#include "proto/kernel.pb.h"

namespace tunectl::frontend {
namespace {

constexpr const char* kOnInstances =
    "a template counts once the file calls it, or instantiates it explicitly";

using Functions = std::vector<const FunctionDecl*>;

std::string listOf(std::vector<std::string> names) {
  constexpr size_t kMostListed = 20;
  if (const size_t count = names.size(); count > kMostListed) {
    names.resize(kMostListed);
    names.push_back(fmt::format("and {} more", count - kMostListed));
  }
  return fmt::to_string(fmt::join(names, ", "));
}

/// Whether a loop lies in another.
bool hasNest(const BoundRegion& one) {
  const auto isLoop = [](const Control* control) { return control->kind == Control::Kind::Loop; };
  return llvm::any_of(controlsOf(one.region.body), [&](const Control* outer) {
    return isLoop(outer) && llvm::any_of(controlsOf(outer->body), isLoop);
  });
}

/// Keeps those with the property, unless none has it.
void prefer(Functions& functions, const std::function<bool(const FunctionDecl*)>& property) {
  if (std::ranges::any_of(functions, property)) std::erase_if(functions, std::not_fn(property));
}

struct PreparedParse : clang::SyntaxOnlyAction {
  std::function<void(clang::Preprocessor&)> prepare;

  bool BeginSourceFileAction(clang::CompilerInstance& compiler) override {
    prepare(compiler.getPreprocessor());
    return true;
  }
};

/// OpenMP directives are not in the AST, though `_OPENMP` is defined where the flags ask for
/// OpenMP. Throws InputError at the first error in the source.
std::unique_ptr<clang::ASTUnit> parse(const v1::Source& source, FirstError& errors,
                                      Preprocessing& preprocessing) {
  std::vector<std::string> flags = {"-fno-openmp", "-fno-openmp-simd", "-fno-spell-checking"};
  // Nothing is then folded that would round.
  if (contains(source.flags(), "-frounding-math")) flags.emplace_back("-frounding-math");
  if (source.predefined().empty() && isBuiltWithOpenMp(source)) {
    flags.emplace_back("-D_OPENMP=201511");  // From 5.0 on, omp.h needs its directives obeyed.
  }
  const FileSystem files = fileSystemOf(source);
  const auto invocation = invocationOf(source, flags, files, errors.engine());
  errors.raise();
  if (!invocation) throw InputError("the compiler's flags do not describe one source file");

  auto ast = clang::ASTUnit::create(invocation, &errors.engine(), clang::CaptureDiagsKind::None,
                                    /*UserFilesAreVolatile=*/false);
  ast->getFileManager().setVirtualFileSystem(files);
  PreparedParse action;
  action.prepare = [&](clang::Preprocessor& preprocessor) {
    showCompilerMacros(preprocessor, source);
    recordPreprocessing(preprocessor, preprocessing);
  };
  bool parsed = false;
  runOnDeepStack([&] {
    parsed = clang::ASTUnit::LoadFromCompilerInvocationAction(
                 invocation, std::make_shared<clang::PCHContainerOperations>(), &errors.engine(),
                 &action, ast.get()) != nullptr;
  });
  errors.raise();
  if (!parsed) throw InternalError("Clang failed without a diagnostic");
  return ast;
}

}  // namespace

struct Unit::State {
  explicit State(const v1::Source& source)
      : path(source.main().path()), ast(parse(source, errors, preprocessing)) {
    std::map<std::string, int> overloads;
    for (const FunctionDecl* one : program.functions) ++overloads[names[one] = writtenNameOf(*one)];
    for (auto& [function, name] : names) {
      if (overloads.at(name) > 1) name += signatureOf(*function);
    }
  }

  std::vector<std::string> namesOf(const Functions& functions) const {
    return mapped(functions, [&](const FunctionDecl* one) { return names.at(one); });
  }

  const Findings& findingsOf(const FunctionDecl& function) {
    if (!findings.contains(&function)) {
      runOnDeepStack([&] { findings[&function] = findRegions(program, function); });
    }
    return findings.at(&function);
  }

  [[noreturn]] void refuse(const FunctionDecl& function) {
    const std::vector<Diagnostic>& notes = findingsOf(function).notes;
    if (!notes.empty()) throw InputError(notes.front());
    if (const auto marked = markedPartsOf(program, function); !marked.empty()) {
      throw InputError({locate(program.sources, marked[0].second), "the marked region has no loop",
                        "put #pragma scop before a whole nest, and #pragma endscop after it"});
    }
    throw InputError({locate(program.sources, function.getLocation()),
                      fmt::format("'{}' has no loop to tune", names.at(&function)),
                      "name the function that holds the loops with --function"});
  }

  std::string path;
  FirstError errors;
  Preprocessing preprocessing;
  std::unique_ptr<clang::ASTUnit> ast;
  Program program{ast->getASTContext(), ast->getPreprocessor(), preprocessing};
  std::map<const FunctionDecl*, std::string> names;
  std::map<const FunctionDecl*, Findings> findings;
};

Unit::Unit(const v1::Source& source) : state_(std::make_unique<State>(source)) {}
Unit::~Unit() = default;

Program& Unit::program() const { return state_->program; }

std::vector<std::string> Unit::definedFunctions() const {
  return state_->namesOf(program().functions);
}

std::string Unit::nameOf(const FunctionDecl& function) const { return state_->names.at(&function); }

const FunctionDecl& Unit::definition(const std::string& function) const {
  const Functions& all = program().functions;
  Functions named;
  for (const FunctionDecl* candidate : all) {
    if (nameOf(*candidate) == function) return *candidate;
    if (program().isCpp() && abbreviates(function, nameOf(*candidate))) named.push_back(candidate);
  }
  if (named.size() > 1)
    prefer(named, [&](const auto* one) { return !state_->findingsOf(*one).regions.empty(); });
  if (named.size() == 1) return *named[0];
  if (!named.empty()) {
    throw InputError({locate(program().sources, named[0]->getLocation()),
                      fmt::format("several functions are named '{}'", function),
                      "name one of " + listOf(state_->namesOf(named))});
  }
  std::string remedy = all.empty() ? "" : "it defines " + listOf(state_->namesOf(all));
  if (program().isCpp()) remedy += fmt::format("{}{}", all.empty() ? "" : "; ", kOnInstances);
  throw InputError(
      {{state_->path}, fmt::format("the file defines no function '{}'", function), remedy});
}

std::vector<std::string> Unit::defaultFunctions() const {
  State& state = *state_;
  Functions candidates = state.program.functions;
  if (candidates.empty())
    throw InputError(
        {{state.path}, "the file defines no function", program().isCpp() ? kOnInstances : ""});
  std::erase_if(candidates,
                [&](const auto* f) { return markedPartsOf(state.program, *f).empty(); });
  if (!candidates.empty()) return state.namesOf(candidates);

  candidates = state.program.functions;
  prefer(candidates, [&](const auto* f) {
    return !state.findingsOf(*f).notes.empty() || !state.findingsOf(*f).regions.empty();
  });
  prefer(candidates, [&](const auto* f) { return !f->isMain(); });
  prefer(candidates, [&](const auto* f) { return !state.findingsOf(*f).regions.empty(); });
  if (state.findingsOf(*candidates[0]).regions.empty()) state.refuse(*candidates[0]);
  prefer(candidates,
         [&](const auto* f) { return llvm::any_of(state.findingsOf(*f).regions, hasNest); });
  llvm::SetVector<const FunctionDecl*> helpers;
  for (const FunctionDecl* function : candidates) {
    for (const BoundRegion& one : state.findingsOf(*function).regions)
      helpers.set_union(one.helpers);
  }
  prefer(candidates, [&](const auto* f) { return !helpers.contains(f); });
  // The instances of one template are tuned together.
  const auto isOfFirst = [&](const FunctionDecl* one) {
    return one->getLocation() == candidates[0]->getLocation();
  };
  if (candidates.size() == 1 || (program().isCpp() && llvm::all_of(candidates, isOfFirst)))
    return state.namesOf(candidates);
  throw InputError({locate(state.program.sources, candidates[0]->getLocation()),
                    "several functions have loops to tune: " + listOf(state.namesOf(candidates)),
                    "name one or more with --function, or mark loops with #pragma scop"});
}

std::vector<LeftLoop> Unit::leftLoops(const std::string& function) const {
  return state_->findingsOf(definition(function)).leftLoops;
}

bool Unit::hasRegions(const std::string& function) const {
  return !state_->findingsOf(definition(function)).regions.empty();
}

host::BoundKernel Unit::kernel(const std::string& function) const {
  const FunctionDecl& decl = definition(function);
  const Findings& findings = state_->findingsOf(decl);
  if (findings.regions.empty()) state_->refuse(decl);
  host::BoundKernel made = {
      {.function = nameOf(decl),
       .location = locate(program().sources, decl.getLocation()),
       .notes = findings.notes},
      {.function = nameOf(decl),
       .language = program().isCpp() ? host::Language::Cpp : host::Language::C,
       .isShared = program().isCpp() && decl.isExternallyVisible() &&
                   (decl.isInlined() || decl.isTemplateInstantiation()),
       .helpersAt = placeForHelpers(program(), decl),
       .reservedNames = reservedNamesOf(program())}};
  for (const auto& [region, site, helpers] : findings.regions) {
    made.kernel.regions.push_back(region);
    made.binding.sites.push_back(site);
  }
  return made;
}

void runOnDeepStack(const std::function<void()>& work) {
  constexpr unsigned kStackBytes = 256U << 20;
  std::exception_ptr thrown;
  llvm::thread(std::optional(kStackBytes), [&] {
    try {
      work();
    } catch (...) {
      thrown = std::current_exception();
    }
  }).join();
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace tunectl::frontend
