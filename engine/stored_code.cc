#include "engine/stored_code.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/hash.h"
#include "compiler/splice/tokens.h"
#include "engine/meaning.h"
#include "engine/parsed_source.h"
#include "proto/edition.h"

namespace tunectl::engine {
namespace {

using splice::Token;

std::string regionsHash(const ir::Kernel& kernel, std::string_view original) {
  std::string text;
  for (const ir::Region& region : kernel.regions) {
    for (const Token& token :
         splice::codeTokensOf(original.substr(region.begin, region.end - region.begin))) {
      text += token.spelling + ' ';
    }
    text += '\n';
  }
  return sha256(text);
}

/// Every macro and every `tunectl_` name of the file that the code mentions.
std::set<std::string> reservedNamesIn(const ir::TunedCode& code, const ir::Kernel& kernel) {
  std::string text = code.helpers;
  for (const auto& [before, after] : code.wrappers) text += before + after;
  std::set<std::string> names;
  for (Token& token : splice::tokensOf(text)) {
    // The implementation's macros and the hooks are there to be found.
    if (token.spelling.starts_with('_') || token.spelling.starts_with("TUNECTL_")) continue;
    if (token.kind == Token::Kind::Identifier && kernel.reservedNames.contains(token.spelling)) {
      names.insert(std::move(token.spelling));
    }
  }
  return names;
}

/// Takes out the names that the front end's own C text uses, which the meaning covers.
void eraseIntendedNames(std::set<std::string>& names, const ir::Region& region) {
  std::string text = region.epilogue;
  for (const ir::Symbol& symbol : region.symbols) text += '\n' + symbol.argument;
  for (const ir::Array& array : region.arrays) text += '\n' + array.base;
  for (const ir::Check& check : region.preprocessorChecks) text += '\n' + check.condition;
  for (const ir::Check& check : region.checks) text += '\n' + check.condition;
  for (const auto& [address, size] : region.watched) text += '\n' + address + '\n' + size;
  for (const Token& token : splice::tokensOf(text)) names.erase(token.spelling);
}

[[noreturn]] void refuse(const ir::Kernel& kernel, const std::string& recipe, std::string cause) {
  throw InputError(
      {kernel.location, std::move(cause),
       fmt::format("generate it afresh: tunectl apply FILE --function {} --recipe '{}'",
                   kernel.function, recipe)});
}

}  // namespace

v1::TunedCode store(const ir::TunedCode& code, const ir::Kernel& kernel,
                    const std::string& original) {
  v1::TunedCode message;
  message.set_helpers(code.helpers);
  for (const auto& [before, after] : code.wrappers) {
    v1::TunedCode::Wrapper& wrapper = *message.add_wrappers();
    wrapper.set_before(before);
    wrapper.set_after(after);
  }
  message.set_nests(code.nests);
  for (const int line : code.countedLines) message.add_counted_lines(line);
  message.set_regions_hash(regionsHash(kernel, original));
  message.set_edition(kEdition);
  return message;
}

ir::TunedCode retrieve(const v1::SpliceRequest::Function& stored, ParsedSource& source) {
  if (stored.code().edition() < kEdition) {
    // The first release's recipes name no instruction set.
    return source.compiler(stored.name())
        .lower(withTarget(stored.recipe(), stored.machine().isa()));
  }
  const ir::Kernel& kernel = source.kernel(stored.name());
  if (stored.code().regions_hash() != regionsHash(kernel, source.file().original())) {
    refuse(kernel, stored.recipe(),
           fmt::format("the stored code of '{}' was made for other loops than these",
                       kernel.function));
  }
  ir::TunedCode code{.helpers = stored.code().helpers(), .nests = stored.code().nests()};
  for (const v1::TunedCode::Wrapper& wrapper : stored.code().wrappers()) {
    code.wrappers.push_back({wrapper.before(), wrapper.after()});
  }

  std::set<std::string> clashes = reservedNamesIn(code, kernel);
  for (const ir::Region& region : kernel.regions) eraseIntendedNames(clashes, region);
  clashes.erase("stderr");  // The trace means the C library's, which is a macro.
  if (!clashes.empty()) {
    // Fresh code avoids the file's names wherever it can, so those that it has too are no clash.
    const ir::TunedCode fresh = source.compiler(stored.name()).lower(stored.recipe());
    for (const std::string& name : reservedNamesIn(fresh, kernel)) clashes.erase(name);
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
