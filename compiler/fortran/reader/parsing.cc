#include "compiler/fortran/reader/parsing.h"

#include <flang/Parser/parsing.h>
#include <flang/Semantics/semantics.h>
#include <llvm/Support/FileSystem.h>

#include <deque>
#include <list>

#include "base/hash.h"
#include "compiler/fortran/reader/module_sources.h"
#include "compiler/fortran/reader/tree_builder.h"

namespace tunectl::fortran {
namespace {

using Fortran::common::Indirection;
using Fortran::common::LanguageFeature;

// Without limits, a main program would lead to every file.
constexpr int kDeepestExternal = 4;
constexpr size_t kMostExternalFiles = 32;

bool isProcedure(const parser::ProgramUnit& unit) {
  return std::holds_alternative<Indirection<parser::SubroutineSubprogram>>(unit.u) ||
         std::holds_alternative<Indirection<parser::FunctionSubprogram>>(unit.u);
}

std::vector<std::string> foldersOf(const tree::Request& request) {
  std::vector<std::string> folders = {request.folder()};
  folders.insert(folders.end(), request.include_folders().begin(), request.include_folders().end());
  folders.emplace_back(".");
  return folders;
}

/// Flang would make the `end do` of a labelled loop a `continue` too, but forget where it stands.
void keepPlacesOfLoopEnds(const Contents& contents) {
  for (const parser::ExecutableConstruct* construct : contents.loopEnds) {
    const auto& end = std::get<Contents::LoopEnd>(construct->u);
    parser::Statement<parser::ActionStmt> nothing(std::optional<long>(end.label),
                                                  parser::ActionStmt(parser::ContinueStmt()));
    nothing.source = end.source;
    const_cast<parser::ExecutableConstruct*>(construct)->u = std::move(nothing);
  }
}

class Reader {
 public:
  Reader(const tree::Request& request, std::string intrinsicModules)
      : request_(request),
        intrinsicModules_(std::move(intrinsicModules)),
        modules_(foldersOf(request)) {
    // As gfortran has them by default.
    features_.Enable(LanguageFeature::BackslashEscapes, false);
    features_.Enable(LanguageFeature::XOROperator);
    kinds_.set_defaultIntegerKind(request.integer_kind())
        .set_sizeIntegerKind(request.integer_kind())
        .set_defaultLogicalKind(request.integer_kind())
        .set_defaultRealKind(request.real_kind())
        .set_doublePrecisionKind(request.double_kind());
  }

  tree::Tree run() {
    if (!read(request_.path())) return std::move(parsed_.tree);
    addExternals();
    semantics::SemanticsContext context(kinds_, features_, parsed_.cooked);
    context.set_intrinsicModuleDirectories({intrinsicModules_})
        .set_moduleDirectory("/dev/null");  // Nothing is to be written.
    semantics::Semantics(context, parsed_.program).Perform();
    // A fault among the labels stops Flang before it looks at any name.
    if (context.globalScope().children().size() > 1 || !context.AnyFatalError()) {
      buildTree(parsed_, context);
    } else {
      noteFault(context.messages(), nullptr);
    }
    return std::move(parsed_.tree);
  }

 private:
  parser::Options optionsFor(const std::string& path) const {
    parser::Options options;
    options.isFixedForm =
        request_.has_is_fixed_form() ? request_.is_fixed_form() : hasFixedFormName(path);
    options.fixedFormColumns = request_.fixed_columns();
    options.features = features_;
    options.encoding = parser::Encoding::LATIN_1;  // Any bytes.
    options.searchDirectories = foldersOf(request_);
    options.intrinsicModuleDirectories = {intrinsicModules_};
    for (const std::string& macro : request_.macros()) {
      const size_t sign = macro.find('=');
      options.predefinitions.emplace_back(
          macro.substr(0, sign),
          sign == std::string::npos ? std::nullopt : std::optional(macro.substr(sign + 1)));
    }
    return options;
  }

  /// Adds its units after those of the modules that it uses. False where it cannot be parsed.
  bool read(const std::string& path) {
    const bool isMain = parsings_.empty();
    read_.insert(path);
    parser::Parsing& parsing = parsings_.emplace_back(parsed_.cooked);
    const parser::Options options = optionsFor(path);
    const parser::SourceFile* source = parsing.Prescan(path, options);
    if (source != nullptr) {
      tree::File& file = *parsed_.tree.mutable_files(parsed_.numberOf(*source));
      file.set_is_fixed_form(options.isFixedForm);
      llvm::raw_string_ostream macros(*file.mutable_macros());
      parsing.EmitPreprocessorMacros(macros);
      if (!parsing.messages().AnyFatalError()) parsing.Parse(llvm::nulls());
    }
    std::optional<parser::Program>& program = parsing.parseTree();
    if (parsing.messages().AnyFatalError() || !program || !parsing.consumedWholeFile()) {
      if (isMain) noteFault(parsing.messages(), parsing.finalRestingPlace());
      return false;
    }
    const Contents contents(*program);
    keepPlacesOfLoopEnds(contents);
    std::string meaning = request_.build() + parsing.cooked().AsCharBlock().ToString();
    llvm::erase(meaning, ' ');
    for (const parser::Name* module : contents.modules) sought_.insert(module->ToString());
    for (const parser::Name* module : contents.uses) meaning += readModule(module->ToString());
    const std::string& fingerprint = parsed_.fingerprints[parsed_.numberOf(*source)] =
        sha256(meaning);

    for (parser::ProgramUnit& unit : program->v) {
      const bool isModule = std::holds_alternative<Indirection<parser::Module>>(unit.u);
      const Contents own(unit);
      const bool isNewModule =
          isModule &&
          fingerprintsOfModules_.emplace(own.modules[0]->ToString(), fingerprint).second;
      // What else another file has may clash with this one, or not be linked with it.
      if (!isMain && !isNewModule) {
        if (isProcedure(unit)) offered_[{path, own.units.back().name->ToString()}] = &unit;
        continue;
      }
      for (const Unit& one : own.units) {
        if (one.name) taken_.insert(one.name->ToString());
      }
      if (isMain) noteCalls(own, 1);
      parsed_.program.v.push_back(std::move(unit));
    }
    return true;
  }

  /// Returns the fingerprint of its file.
  std::string readModule(const std::string& name) {
    if (sought_.insert(name).second &&
        !llvm::sys::fs::exists(intrinsicModules_ + '/' + name + ".mod")) {
      const ModuleSources::Found found = modules_.find(name);
      if (found.hasRivals) parsed_.doubtfulFiles.insert(found.path);
      if (!found.path.empty()) read(found.path);
    }
    return fingerprintsOfModules_.count(name) > 0 ? fingerprintsOfModules_.at(name) : "";
  }

  void noteCalls(const Contents& caller, int depth) {
    if (depth > kDeepestExternal) return;
    for (const parser::Name* name : caller.called) wanted_.emplace_back(name->ToString(), depth);
  }

  /// The nearest first. Any definition will do, since tuned loops ask the one that is linked for
  /// its witness.
  void addExternals() {
    std::multimap<std::string, std::string> places;
    for (const tree::Request::External& one : request_.externals())
      places.emplace(one.name(), one.file());
    const size_t mostFiles = read_.size() + kMostExternalFiles;
    for (; !wanted_.empty(); wanted_.pop_front()) {
      const auto [name, depth] = wanted_.front();
      if (!taken_.insert(name).second) continue;
      for (const auto& [same, file] : llvm::make_range(places.equal_range(name))) {
        if (read_.count(file) == 0 && read_.size() < mostFiles) read(file);
        const auto found = offered_.find({file, name});
        if (found == offered_.end()) continue;
        noteCalls(Contents(*found->second), depth + 1);
        parsed_.program.v.push_back(std::move(*found->second));
        break;
      }
    }
  }

  void noteFault(parser::Messages& messages, const char* stoppedAt) {
    tree::Fault& fault = *parsed_.tree.mutable_fault();
    fault.set_cause("Flang cannot parse this");
    std::optional<parser::ProvenanceRange> place;
    for (const parser::Message& message : messages.messages()) {
      if (!message.IsFatal()) continue;
      fault.set_cause(message.ToString());
      place = message.GetProvenanceRange(parsed_.cooked);
      break;
    }
    if (!place && stoppedAt != nullptr)
      place = parsed_.cooked.GetProvenanceRange(parser::CharBlock(stoppedAt));
    if (!place) return;
    const Parsed::Place where = parsed_.placeOf(place->start(), /*isOutermost=*/false);
    fault.set_file(where.file);
    fault.set_line(where.line);
  }

  const tree::Request& request_;
  std::string intrinsicModules_;
  ModuleSources modules_;
  Fortran::common::LanguageFeatureControl features_;
  Fortran::common::IntrinsicTypeDefaultKinds kinds_;
  Parsed parsed_;
  std::list<parser::Parsing> parsings_;
  std::set<std::string> read_;
  std::set<std::string> sought_;  ///< Modules.
  std::map<std::string, std::string> fingerprintsOfModules_;

  // External procedures.
  std::deque<std::pair<std::string, int>> wanted_;  ///< With the calls that lead there.
  std::set<std::string> taken_;
  std::map<std::pair<std::string, std::string>, parser::ProgramUnit*> offered_;  ///< By file too.
};

}  // namespace

int Parsed::numberOf(const parser::SourceFile& source) {
  const auto [known, isNew] = numbers.emplace(source.path(), tree.files_size());
  if (isNew) tree.add_files()->set_path(source.path());
  return known->second;
}

Parsed::Place Parsed::placeOf(parser::Provenance provenance, bool isOutermost) {
  size_t offset = 0;
  const parser::SourceFile* source = sources.GetSourceFile(provenance, &offset, isOutermost);
  if (source == nullptr) return {};
  return {numberOf(*source), source->GetSourcePosition(offset).trueLineNumber};
}

Parsed::Place Parsed::placeOf(const char* character) {
  const auto range = cooked.GetProvenanceRange(parser::CharBlock(character));
  if (!range) return {};
  placeOf(range->start(), /*isOutermost=*/false);  // An included file is among the tree's too.
  return placeOf(range->start(), /*isOutermost=*/true);
}

tree::Tree treeFor(const tree::Request& request, const std::string& intrinsicModules) {
  return Reader(request, intrinsicModules).run();
}

}  // namespace tunectl::fortran
