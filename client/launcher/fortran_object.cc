#include "client/launcher/fortran_object.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/language.h"
#include "client/launcher/compiler_words.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;

bool shapesCode(const std::string& word) {
  const auto isAmong = [&](std::initializer_list<const char*> starts) {
    return std::ranges::any_of(starts, [&](const char* start) { return word.starts_with(start); });
  };
  return isAmong({"-O", "-m", "-f", "-g", "-pthread", "--param=", "-DTUNECTL_"}) &&
         !isAmong({"-ffixed", "-ffree", "-fpreprocessed", "-fintrinsic-modules-path", "-fdeps",
                   "-fprofile", "-ftest-coverage"});
}

}  // namespace

Companions::Companions(const std::vector<std::string>& command, size_t input,
                       std::vector<std::string> texts)
    : texts_(std::move(texts)) {
  // A cache may stand before the compiler.
  const auto isCompiler = [](const std::string& word) { return isFortranCompilerName(word); };
  const auto named = std::find_if(command.begin(), command.begin() + 2, isCompiler);
  compiler_ = {named == command.begin() + 2 ? command.front() : *named};
  std::ranges::copy_if(command, std::back_inserter(compiler_), shapesCode);
  if (std::ranges::count(command, "-c") == 0) return;
  output_ = outputOf(command);
  if (output_.empty()) output_ = fs::path(command[input]).filename().replace_extension(".o");
}

ProgramResult Companions::compile(std::vector<std::string>& command) {
  for (const std::string& text : texts_) {
    const bool isC = &text == &texts_.back();
    const std::string source =
        folder_.path() / fmt::format("loops{}{}", objects_.size(), isC ? ".c" : ".f90");
    writeFileAtomically(source, text);
    std::vector<std::string> words = compiler_;
    words.insert(words.end(), {"-w", "-ffile-prefix-map=" + folder_.path().string() + "=tunectl",
                               "-c", source, "-o", objects_.emplace_back(source + ".o")});
    if (!isC) words.insert(words.end(), {"-ffree-line-length-none", "-J", folder_.path()});
    if (ProgramResult result = HeldSignals::run(words); !result.status.succeeded()) return result;
  }
  // Before any library, which they may need too.
  if (output_.empty())
    command.insert(command.begin() + static_cast<long>(inputsOf(command).back()) + 1,
                   objects_.begin(), objects_.end());
  return {};
}

ProgramResult Companions::merge() const {
  std::error_code absent;
  if (!fs::is_regular_file(output_, absent)) return {};
  const std::string merged = folder_.path() / "merged.o";
  // GNU ld would leave an empty section of this name, after which it takes each large common block
  // for a definition.
  const std::string script = folder_.path() / "script";
  writeFileAtomically(script, "SECTIONS { /DISCARD/ : { *(LARGE_COMMON) } }\n");
  std::vector<std::string> words = {
      compiler_.front(), "-r", "-nostdlib", "-T", script, "-o", merged, output_};
  words.insert(words.end(), objects_.begin(), objects_.end());
  ProgramResult result = HeldSignals::run(words);
  if (result.status.succeeded()) writeFileAtomically(output_, readFile(merged));
  return result;
}

}  // namespace tunectl::client
