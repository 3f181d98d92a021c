#include "engine/stored_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "compiler/splice/tokens.h"
#include "engine/meaning.h"
#include "engine/parsed_source.h"
#include "proto/edition.h"
#include "search/offload_planner.h"

namespace tunectl::engine {
namespace {

using splice::Token;

std::string regionsHash(const host::Binding& binding, std::string_view original) {
  std::string text;
  for (const host::CallSite& site : binding.sites) {
    for (const Token& token :
         splice::codeTokensOf(original.substr(site.begin, site.end - site.begin))) {
      text += token.spelling + ' ';
    }
    text += '\n';
  }
  return sha256(text);
}

/// Every macro and every `tunectl_` name of the file that the code mentions.
std::set<std::string> reservedNamesIn(const host::TunedCode& code, const host::Binding& binding) {
  std::string text = code.helpers;
  for (const auto& [before, after] : code.wrappers) text += before + after;
  std::set<std::string> names;
  for (Token& token : splice::tokensOf(text)) {
    // The implementation's macros and the hooks are there to be found.
    if (token.spelling.starts_with('_') || token.spelling.starts_with("TUNECTL_")) continue;
    if (token.kind == Token::Kind::Identifier && binding.reservedNames.contains(token.spelling)) {
      names.insert(std::move(token.spelling));
    }
  }
  return names;
}

/// Takes out the names that the front end's own C text uses, which the meaning covers.
void eraseIntendedNames(std::set<std::string>& names, const host::CallSite& site) {
  std::string text = site.prologue + site.epilogue;
  for (const auto& [name, argument] : site.arguments) text += '\n' + argument;
  for (const host::Check& check : site.preprocessorChecks) text += '\n' + check.condition;
  for (const host::Check& check : site.checks) text += '\n' + check.condition;
  for (const Token& token : splice::tokensOf(text)) names.erase(token.spelling);
}

[[noreturn]] void refuse(const ir::Kernel& kernel, const std::string& recipe, std::string cause) {
  throw InputError(
      {kernel.location, std::move(cause),
       fmt::format("generate it afresh: tunectl apply FILE --function {} --recipe '{}'",
                   kernel.function, recipe)});
}

host::TunedCode lowered(const Compiler& compiler, const std::string& recipe) {
  return compiler.lower(search::withOffloadPlanned(compiler.program(), recipe));
}

}  // namespace

v1::TunedCode store(const host::TunedCode& code, const host::Binding& binding,
                    const std::string& original) {
  v1::TunedCode message;
  message.set_helpers(code.helpers);
  for (const auto& [before, after] : code.wrappers) {
    v1::TunedCode::Wrapper& wrapper = *message.add_wrappers();
    wrapper.set_before(before);
    wrapper.set_after(after);
  }
  message.mutable_functions()->Add(code.functions.begin(), code.functions.end());
  message.set_nests(code.nests);
  for (const int line : code.countedLines) message.add_counted_lines(line);
  message.set_regions_hash(regionsHash(binding, original));
  message.set_edition(kEdition);
  return message;
}

host::TunedCode remake(const v1::SpliceRequest::Function& stored, ParsedSource& source) {
  // The first release's recipes name no instruction set.
  return lowered(source.compiler(stored.name()),
                 withTarget(stored.recipe(), stored.machine().isa()));
}

host::TunedCode retrieve(const v1::SpliceRequest::Function& stored, ParsedSource& source) {
  if (stored.code().edition() < kEdition) return remake(stored, source);
  const auto& [kernel, binding] = source.bound(stored.name());
  if (stored.code().regions_hash() != regionsHash(binding, source.file().original())) {
    refuse(kernel, stored.recipe(),
           fmt::format("the stored code of '{}' was made for other loops than these",
                       kernel.function));
  }
  host::TunedCode code{.helpers = stored.code().helpers(), .nests = stored.code().nests()};
  code.functions = {stored.code().functions().begin(), stored.code().functions().end()};
  for (const v1::TunedCode::Wrapper& wrapper : stored.code().wrappers()) {
    code.wrappers.push_back({wrapper.before(), wrapper.after()});
  }

  std::set<std::string> clashes = reservedNamesIn(code, binding);
  for (const host::CallSite& site : binding.sites) eraseIntendedNames(clashes, site);
  clashes.erase("stderr");  // The trace means the C library's, which is a macro.
  if (!clashes.empty()) {
    // Fresh code avoids the file's names wherever it can, so those that it has too are no clash.
    const host::TunedCode fresh = lowered(source.compiler(stored.name()), stored.recipe());
    for (const std::string& name : reservedNamesIn(fresh, binding)) clashes.erase(name);
  }
  if (!clashes.empty()) {
    refuse(kernel, stored.recipe(),
           fmt::format("the stored code of '{}' uses the name '{}', which this file now defines",
                       kernel.function, *clashes.begin()));
  }
  return code;
}

std::string basisOf(const ParsedSource& source, const std::string& function) {
  return fmt::format("{}-{:.16}", kEdition, meaningOf(source, function));
}

splice::TunedFile withoutStaleTuning(const ParsedSource& source) {
  splice::TunedFile file = source.file();
  const std::vector<std::string> defined = source.unit().definedFunctions();
  for (const std::string& function : file.tunedFunctions()) {
    if (std::ranges::count(defined, function) == 0 ||
        !file.restsOn(function, basisOf(source, function)))
      file.untune(function);
  }
  return file;
}

}  // namespace tunectl::engine
