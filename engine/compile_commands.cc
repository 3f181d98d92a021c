#include "engine/compile_commands.h"

#include <clang/Driver/Options.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <filesystem>
#include <regex>

#include "base/byte_order_mark.h"
#include "base/error.h"
#include "base/files.h"

namespace tunectl::engine {
namespace {

namespace fs = std::filesystem;
namespace options = clang::driver::options;
using clang::tooling::CompileCommand;

Command entryFor(fs::path database, const std::string& file) {
  std::error_code missing;
  if (!fs::is_regular_file(database, missing)) database /= "compile_commands.json";
  std::string problem;
  auto loaded = clang::tooling::JSONCompilationDatabase::loadFromFile(
      database.string(), problem, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!loaded) {
    throw InputError({{database.string()},
                      problem,
                      "-p takes the build folder; CMake writes this file there when it is run with "
                      "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"});
  }
  const std::vector<CompileCommand> commands =
      clang::tooling::expandResponseFiles(std::move(loaded),
                                          llvm::vfs::createPhysicalFileSystem().release())
          ->getCompileCommands(fs::absolute(file).lexically_normal().string());
  if (commands.empty()) {
    throw InputError({{database.string()},
                      fmt::format("no command compiles {}", file),
                      "give its flags with -I and -D in place of -p"});
  }
  return {commands.front().Directory, commands.front().CommandLine};
}

/// As Clang's compile_flags.txt, but the compiler may come first, and as in CMake, a line that
/// starts `SHELL:` has several words.
Command listedIn(const fs::path& file) {
  Command command = {fs::absolute(file).parent_path(), {""}};
  std::string text;
  try {
    text = readFile(file);
  } catch (const SystemError& unreadable) {
    throw InputError(unreadable.what());
  }
  llvm::StringRef rest = llvm::StringRef(text).drop_front(byteOrderMarkLength(text));
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> words;
  for (llvm::StringRef line : llvm::split(rest, '\n')) {
    line = line.trim();
    if (line.consume_front("SHELL:")) {
      llvm::cl::TokenizeGNUCommandLine(line, saver, words);
    } else if (!line.empty()) {
      words.push_back(saver.save(line).data());
    }
  }
  if (!words.empty() && *words.front() != '-') command.words.clear();
  command.words.insert(command.words.end(), words.begin(), words.end());
  return command;
}

Command withResponseFilesRead(const Command& command) {
  llvm::SmallVector<const char*> words;
  for (const std::string& word : command.words) words.push_back(word.c_str());
  llvm::BumpPtrAllocator memory;
  llvm::cl::ExpansionContext expansion(memory, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = expansion.setCurrentDir(command.directory).expandResponseFiles(words)) {
    throw InputError(llvm::toString(std::move(error)));
  }
  return {command.directory, {words.begin(), words.end()}};
}

/// They point into the command.
llvm::opt::InputArgList argumentsOf(const Command& command) {
  std::vector<const char*> words;
  for (size_t k = 1; k < command.words.size(); ++k) {
    words.push_back(command.words[k].c_str());
  }
  unsigned missingAt = 0;
  unsigned missingCount = 0;
  return clang::driver::getDriverOptTable().ParseArgs(words, missingAt, missingCount,
                                                      llvm::opt::Visibility(options::ClangOption));
}

}  // namespace

Command commandFor(const v1::InspectRequest& request) {
  const fs::path database = request.compile_commands();
  if (database.extension() == ".txt") return withResponseFilesRead(listedIn(database));
  if (!database.empty()) return entryFor(database, request.path());
  return withResponseFilesRead({".", {request.command().begin(), request.command().end()}});
}

std::vector<std::string> compilerOf(const Command& command) {
  // Clang's table lacks many of gcc's options, so these go by their spelling.
  static const std::regex shapesCode(
      "-O.*|-m(?!llvm$).+|--param=.*|-f(?!diagnostics|color|profile|"
      "sanitize|lto|syntax-only|visibility|.*prefix-map|openmp).+");
  const std::vector<std::string>& line = command.words;
  if (line.empty() || line.front().empty()) return {};
  const fs::path program = line.at(0);  // The database has taken off launchers such as ccache.
  std::vector<std::string> words = {program.has_parent_path() ? command.directory / program
                                                              : program};
  for (size_t k = 1; k < line.size(); ++k) {
    if ((line[k] == "-mllvm" || line[k] == "--param") && k + 1 < line.size()) {
      words.insert(words.end(), {line[k], line[k + 1]});
      ++k;
    } else if (line[k].starts_with("-X")) {
      ++k;
    } else if (std::regex_match(line[k], shapesCode)) {
      words.push_back(line[k]);
    }
  }
  return words;
}

std::vector<std::string> flagsOf(const Command& command) {
  const llvm::opt::InputArgList arguments = argumentsOf(command);

  const auto pathOf = [&](const llvm::opt::Arg* argument) {
    return fs::absolute(fs::path(command.directory) / argument->getValue()).lexically_normal();
  };
  std::vector<std::string> flags;
  for (const auto* folder : arguments.filtered(options::OPT_iquote)) {
    flags.push_back("-iquote" + pathOf(folder).string());
  }
  // The project's own "system" folders keep their place in the search, and count as its source.
  for (const auto kind : {options::OPT_I, options::OPT_isystem, options::OPT_idirafter}) {
    for (const auto* folder : arguments.filtered(kind)) {
      flags.push_back((kind == options::OPT_idirafter ? "-idirafter" : "-I") +
                      pathOf(folder).string());
    }
  }
  for (const auto* macro : arguments.filtered(options::OPT_D, options::OPT_U)) {
    flags.push_back(macro->getOption().getPrefixedName().str() + macro->getValue());
  }
  for (const auto* header : arguments.filtered(options::OPT_include, options::OPT_imacros)) {
    std::error_code missing;
    flags.push_back(header->getOption().getPrefixedName().str());
    flags.push_back(fs::exists(pathOf(header), missing) ? pathOf(header).string()
                                                        : header->getValue());
  }
  for (const auto* dialect : arguments.filtered(
           options::OPT_std_EQ, options::OPT_ansi, options::OPT_fopenmp, options::OPT_fopenmp_EQ,
           options::OPT_pthread, options::OPT_fsigned_char, options::OPT_funsigned_char,
           options::OPT_fshort_enums, options::OPT_fwrapv, options::OPT_fno_strict_aliasing,
           options::OPT_fms_extensions, options::OPT_fgnu89_inline, options::OPT_fpack_struct,
           options::OPT_fpack_struct_EQ)) {
    flags.push_back(dialect->getAsString(arguments));
  }
  return flags;
}

}  // namespace tunectl::engine
