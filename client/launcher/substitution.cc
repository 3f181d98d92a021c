#include "client/launcher/substitution.h"

#include <unistd.h>

#include <algorithm>
#include <list>
#include <optional>

#include "base/descriptor.h"
#include "base/language.h"
#include "base/parts.h"
#include "client/launcher/compiler_words.h"
#include "client/launcher/fortran_object.h"
#include "client/output.h"

namespace tunectl::client {
namespace {

using Words = std::vector<std::string>;

void redirectSearch(Words& command, StandIn& standIn) {
  for (size_t k = 1; k < command.size(); ++k) {
    for (const std::string option : {"-I", "-iquote", "-isystem", "-idirafter", "-include"}) {
      if (command[k - 1] == option) {
        command[k] = standIn.redirect(command[k]);
      } else if (command[k].starts_with(option)) {
        command[k] = option + standIn.redirect(command[k].substr(option.size()));
      }
    }
  }
}

void relay(const ProgramResult& result) {
  writeAll(STDERR_FILENO, result.errors);
  printBytes(result.output);
}

}  // namespace

ProgramResult compileWith(const Words& command, const Substitutes& substitutes,
                          const Additions& additions) {
  Words words = withResponsesRead(command);
  const Words depfiles = depfilesOf(words, inputsOf(words));
  const std::vector<PrefixMap> maps = prefixMapsOf(words);
  const auto firstResponse = std::ranges::mismatch(command, words).in1 - command.begin();

  const HeldSignals signals;
  std::list<StandIn> standIns;
  std::list<Companions> companions;
  for (auto [k, substitute] : substitutes) {
    if (std::vector<std::string> parts = partsOf(substitute.text);
        parts.size() > 1 && isFortranName(words[k])) {
      substitute.text = parts.front();
      companions.emplace_back(words, k, Words(parts.begin() + 1, parts.end()));
    }
    words[k] = standIns.emplace_back(words[k], substitute).path();
  }
  for (Companions& one : companions) {
    if (ProgramResult built = one.compile(words); !built.status.succeeded()) return built;
  }
  for (StandIn& standIn : standIns) {
    redirectSearch(words, standIn);
    addFlags(words, standIn.prefixMaps(maps));
  }
  addFlags(words, additions.flags);
  std::optional<SweptFolder> folder;
  if (!additions.assembly.empty()) {
    const std::string assembly = folder.emplace().path() / "witnesses.s";
    writeFileAtomically(assembly, additions.assembly);
    // Given a file, the assembler would no longer read a pipe.
    std::erase(words, "-pipe");
    addFlags(words, {"-Xassembler", assembly});
  }
  // A build that uses a response file may have more words than a command can take.
  if (firstResponse < std::ssize(command)) {
    const std::string response = (folder ? *folder : folder.emplace()).path() / "words";
    writeFileAtomically(response, responseWith(std::span(words).subspan(firstResponse)));
    words.resize(firstResponse);
    words.push_back('@' + response);
  }

  ProgramResult result = HeldSignals::run(words);
  for (const Companions& one : companions) {
    if (!result.status.succeeded()) break;
    if (ProgramResult merged = one.merge(); !merged.status.succeeded()) return merged;
  }
  for (const StandIn& standIn : standIns) {
    for (const std::string& depfile : depfiles) standIn.mendDepfile(depfile);
    result.errors = standIn.mendMessages(result.errors);
  }
  return result;
}

bool compileOrFallBack(const Words& command, const Substitutes& substitutes,
                       const std::function<void(const ProgramResult&)>& onFailure,
                       const Additions& additions) {
  ProgramResult result = compileWith(command, substitutes, additions);
  if (!result.status.succeeded()) {
    const HeldSignals signals;
    ProgramResult original = HeldSignals::run(command);
    if (!original.status.succeeded()) return false;
    onFailure(std::exchange(result, std::move(original)));
  }
  relay(result);
  return true;
}

void becomeCompiler(Words command) {
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  throwErrno("cannot run " + command.front());
}

}  // namespace tunectl::client
