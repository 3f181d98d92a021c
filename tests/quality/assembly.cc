#include "tests/quality/assembly.h"

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/process.h"
#include "tests/support/scratch.h"

namespace tunectl::quality {
namespace {

bool hasAny(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](std::string_view part) { return text.find(part) != text.npos; });
}

void add(MachineLoop& loop, const std::string& line, const std::string& mnemonic, int vectorBytes,
         bool hasFramePointer) {
  loop.text += line + '\n';
  const bool isInFrame = hasAny(line, {"(%rsp)"}) || (hasFramePointer && hasAny(line, {"(%rbp)"}));
  if (isInFrame && hasAny(line, {"%xmm", "%ymm", "%zmm"})) ++loop.spills;
  if (!hasAny(line, {vectorBytes == 64 ? "%zmm" : "%ymm"})) return;
  ++loop.vectorInstructions;
  if (hasAny(mnemonic, {"add", "sub", "mul", "div"})) ++loop.vectorArithmetic;
}

}  // namespace

MachineLoop widestLoopOf(const std::string& file, std::vector<std::string> command,
                         int vectorBytes) {
  const Scratch scratch;
  command.insert(command.end(), {"-S", "-o", "-", scratch.write("kernel.c", file)});
  const ProgramResult compiled = runProgram({.arguments = command});
  if (!compiled.status.succeeded()) throw SystemError(compiled.errors);

  MachineLoop widest;
  MachineLoop block;
  std::string label;
  bool hasFramePointer = false;
  std::istringstream lines(compiled.output);
  for (std::string line; std::getline(lines, line);) {
    std::string word;
    std::string operand;
    std::istringstream(line) >> word >> operand;
    if (word == ".cfi_startproc") hasFramePointer = false;
    if (word == ".cfi_def_cfa_register") hasFramePointer = true;
    if (word.ends_with(':') || word.starts_with('j') || word.starts_with("call")) {
      if (operand + ':' == label && block.vectorInstructions > widest.vectorInstructions)
        widest = block;
      block = {};
      label = word;
    } else if (!word.empty() && word[0] != '.' && word[0] != '#') {
      add(block, line, word, vectorBytes, hasFramePointer);
    }
  }
  return widest;
}

}  // namespace tunectl::quality
