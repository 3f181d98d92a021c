#include "engine/fortran/reading.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "base/child.h"
#include "base/files.h"
#include "base/language.h"
#include "base/parts.h"
#include "compiler/fortran/host/sites.h"
#include "compiler/fortran/host/witnesses.h"
#include "compiler/fortran/passages/translation.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/ir/lists.h"
#include "engine/fortran/flags.h"
#include "engine/user_files.h"

namespace tunectl::engine {
namespace {

namespace fs = std::filesystem;

fortran::Tree treeOf(const std::string& path, const std::string& text,
                     fortran::tree::Request request) {
  constexpr double kLimitSeconds = 100;
  const std::string program = siblingProgram("tune-fortran");
  if (access(program.c_str(), X_OK) != 0) {
    throw InputError({{path},
                      "this installation of tunectl has no tune-fortran, which reads Fortran",
                      "install the package tunectl-fortran; in a checkout, run `./dev fortran`"});
  }
  const TemporaryFolder folder;
  request.set_path(folder.write(fs::path(path).filename(), fortran::withTuningBlanked(path, text)));
  fortran::Tree tree;
  try {
    Child({.arguments = {program}}).call(request, tree, kLimitSeconds);
  } catch (const ChildLost& loss) {
    throw InputError({{path}, fmt::format("Flang cannot read this file: {}", loss.what())});
  }
  if (!tree.files().empty()) tree.mutable_files(0)->set_path(path);
  if (!tree.has_fault()) return tree;
  const std::string& file = tree.files().empty() ? path : tree.files(tree.fault().file()).path();
  throw InputError({{file, tree.fault().line(), 1}, tree.fault().cause()});
}

bool hasNest(const std::vector<ir::Control>& body, bool isInLoop) {
  return std::ranges::any_of(body, [&](const ir::Control& control) {
    const bool isLoop = control.kind == ir::Control::Kind::Loop;
    return (isLoop && isInLoop) || hasNest(control.body, isInLoop || isLoop) ||
           hasNest(control.otherwise, isInLoop);
  });
}

using Passages = std::vector<const v1::FortranPassage*>;

/// Those that have regions; and of those, the ones with nests if there are any.
Passages tunableAmong(ParsedSource& source,
                      const std::function<bool(const std::string&)>& isWanted) {
  const v1::FortranSource& fortran = source.source().fortran();
  std::optional<InputError> refusal;
  Passages loops;
  Passages nests;
  for (const v1::FortranPassage& passage : fortran.passages()) {
    if (!isWanted(passage.procedure())) continue;
    try {
      const auto& regions = source.kernel(passage.name()).regions;
      loops.push_back(&passage);
      if (std::ranges::any_of(regions,
                              [](const ir::Region& one) { return hasNest(one.body, false); }))
        nests.push_back(&passage);
    } catch (const InputError& error) {
      if (!refusal) refusal = error;
    }
  }
  if (!loops.empty()) return nests.empty() ? loops : nests;
  for (const v1::FortranSource::LeftLoop& loop : fortran.left_loops()) {
    if (isWanted(loop.procedure()))
      throw InputError(
          {source.file().placeAsRead({source.file().path(), loop.line(), 1}), loop.cause()});
  }
  if (refusal) throw InputError(*refusal);
  return {};
}

}  // namespace

v1::Source readFortran(const std::string& path, const std::string& text, const Build& build) {
  if (text.size() > frontend::kMaxFileBytes || partsOf(text).size() > 1) {
    throw InputError({{path},
                      fmt::format("the file is no text, or has more than the limit of {} MiB",
                                  frontend::kMaxFileBytes >> 20)});
  }
  const FortranOptions options(path, build);
  fortran::Tree tree = treeOf(path, text, options.request);
  v1::Source source;
  std::vector<std::string> texts = {fortran::withTuningBlanked(path, text)};
  for (int k = 1; k < tree.files_size(); ++k) {
    v1::SourceFile& header = *source.add_headers();
    header.set_path(fs::absolute(tree.files(k).path()).lexically_normal());
    header.set_text(texts.emplace_back(readFile(header.path())));
  }
  fortran::Translation made =
      fortran::translate(fortran::Program(std::move(tree), texts, options.dialect), texts[0]);
  source.mutable_main()->set_path(path);
  source.mutable_main()->set_text(std::move(made.text));
  source.set_directory(fs::current_path());
  source.mutable_flags()->Add(build.flags.begin(), build.flags.end());
  source.mutable_predefined()->Add(build.predefined.begin(), build.predefined.end());
  v1::FortranSource& fortran = *source.mutable_fortran() = std::move(made.source);
  fortran.set_text(text);
  fortran.mutable_flags()->Add(build.fortranFlags.begin(), build.fortranFlags.end());
  return source;
}

std::string witnessesOf(const v1::InspectRequest& request) {
  const std::string& path = request.path();
  return fortran::witnessesIn(
      treeOf(path, readUserText(path), FortranOptions(path, buildFor(request)).request));
}

std::vector<std::string> passagesNamed(ParsedSource& source,
                                       const std::vector<std::string>& names) {
  const v1::FortranSource& fortran = source.source().fortran();
  const std::string& path = source.file().path();
  Passages found;
  for (const std::string& given : names) {
    const std::string name = lowercase(given);
    if (const v1::FortranPassage* passage = fortran::findPassage(fortran, name)) {
      found.push_back(passage);
      continue;
    }
    if (!contains(fortran.procedures(), name)) {
      throw InputError({{path},
                        fmt::format("the file defines no procedure '{}'", given),
                        fortran.procedures().empty()
                            ? ""
                            : fmt::format("it defines {}", fmt::join(fortran.procedures(), ", "))});
    }
    const Passages own =
        tunableAmong(source, [&](const std::string& procedure) { return procedure == name; });
    if (own.empty())
      throw InputError({{path},
                        fmt::format("'{}' has no loop to tune", given),
                        "name the procedure that holds the loops with --function"});
    extend(found, own);
  }
  if (!names.empty()) return mapped(found, &v1::FortranPassage::name);

  found = tunableAmong(source, [&](const std::string& procedure) {
    const auto isOfAnother = [&](const auto& one) { return one.procedure() != fortran.program(); };
    return procedure != fortran.program() || std::ranges::none_of(fortran.passages(), isOfAnother);
  });
  const std::vector<std::string> all = mapped(found, &v1::FortranPassage::procedure);
  const std::set<std::string> procedures(all.begin(), all.end());
  if (procedures.size() == 1) return mapped(found, &v1::FortranPassage::name);
  if (procedures.empty()) throw InputError(Diagnostic{{path}, "the file has no loop to tune"});
  throw InputError(
      {{path, found[0]->lines().first(), 1},
       fmt::format("several procedures have loops to tune: {}", fmt::join(procedures, ", ")),
       "name one or more with --function"});
}

}  // namespace tunectl::engine
