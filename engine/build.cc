#include "engine/build.h"

#include <clang/Driver/Options.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Option/ArgList.h>

#include <algorithm>
#include <filesystem>

#include "base/host.h"
#include "base/language.h"
#include "base/pattern.h"
#include "compiler/frontend/source/compiler_macros.h"
#include "engine/compile_commands.h"
#include "engine/dialect.h"
#include "engine/fortran/flags.h"
#include "engine/predefined.h"

namespace tunectl::engine {
namespace {

namespace fs = std::filesystem;
namespace options = clang::driver::options;
using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

/// They point into the words.
llvm::opt::InputArgList parsed(const Words& words) {
  std::vector<const char*> pointers;
  for (const std::string& word : words) pointers.push_back(word.c_str());
  unsigned missingAt = 0;
  unsigned missingCount = 0;
  return clang::driver::getDriverOptTable().ParseArgs(pointers, missingAt, missingCount,
                                                      llvm::opt::Visibility(options::ClangOption));
}

/// The flags of commands, by kind.
struct Options {
  Words quoted;
  Words included;
  Words system;
  Words after;
  Words macros;
  Words headers;
  Words others;
  std::string language;

  void add(const Command& command) {
    if (command.words.empty()) return;
    const Words words(command.words.begin() + 1, command.words.end());
    const llvm::opt::InputArgList arguments = parsed(words);
    // Both compilers give these to the preprocessor after its other options.
    Words passedOn;
    for (const llvm::opt::Arg* argument : arguments) {
      const llvm::opt::Option& option = argument->getOption();
      if (option.matches(options::OPT_Wp_COMMA) || option.matches(options::OPT_Xpreprocessor)) {
        passedOn.insert(passedOn.end(), argument->getValues().begin(), argument->getValues().end());
      } else {
        add(*argument, command.directory);
      }
    }
    for (const llvm::opt::Arg* argument : parsed(passedOn)) add(*argument, command.directory);
  }

  void add(const llvm::opt::Arg& argument, const fs::path& directory) {
    const std::string value = argument.getNumValues() > 0 ? argument.getValue() : "";
    const auto path = [&] { return fs::absolute(directory / value).lexically_normal().string(); };
    const std::string name = argument.getOption().getPrefixedName().str();
    std::error_code missing;
    switch (argument.getOption().getID()) {
      case options::OPT_iquote: return quoted.push_back(name + path());
      case options::OPT_I: return included.push_back(name + path());
      // The project's own "system" folders keep their place in the search, and count as its source.
      case options::OPT_isystem: return system.push_back("-I" + path());
      case options::OPT_idirafter: return after.push_back(name + path());
      case options::OPT_D:
      case options::OPT_U: return macros.push_back(name + value);
      case options::OPT_include:
      case options::OPT_imacros:
        return append(headers, {name, fs::exists(path(), missing) ? path() : value});
      case options::OPT_std_EQ: return others.push_back("-std=" + value);
      case options::OPT_target: return others.push_back("--target=" + value);
      case options::OPT_x: language = value; return;
      case options::OPT_INPUT: return;
      default:
        const bool isJoined = argument.getOption().getKind() != llvm::opt::Option::SeparateClass;
        const llvm::opt::Arg& written = argument.getAlias() ? *argument.getAlias() : argument;
        const std::string spelling = written.getSpelling().str();
        if (argument.getOption().matches(options::OPT_UNKNOWN)) return others.push_back(value);
        if (isJoined) others.push_back(spelling + llvm::join(written.getValues(), ","));
    }
  }
};

/// As -I, but for folders that `named` has. An empty entry is the current folder.
Words foldersIn(const char* variable, const Options& named) {
  const std::string list = environmentVariable(variable);
  Words flags;
  if (list.empty()) return flags;
  for (const llvm::StringRef folder : llvm::split(list, ':')) {
    const std::string flag =
        "-I" + fs::absolute(folder.empty() ? "." : folder.str()).lexically_normal().string();
    if (std::ranges::count(named.included, flag) + std::ranges::count(named.system, flag) == 0)
      flags.push_back(flag);
  }
  return flags;
}

/// Nothing where the command names no compiler.
Words compilerOf(const Command& command) {
  // Clang's table lacks many of gcc's options, so these go by their spelling.
  static const Pattern shapesCode(
      "-O.*|-m(?!llvm$).+|--param=.*|-f(?!diagnostics|color|profile|"
      "sanitize|lto|syntax-only|visibility|.*prefix-map|openmp).+");
  const Words& line = command.words;
  if (line.empty() || line.front().empty()) return {};
  const fs::path program = line.front();
  Words words = {program.has_parent_path() ? command.directory / program : program};
  for (size_t k = 1; k < line.size(); ++k) {
    if ((line[k] == "-mllvm" || line[k] == "--param") && k + 1 < line.size()) {
      append(words, {line[k], line[k + 1]});
      ++k;
    } else if (line[k].starts_with("-X")) {
      ++k;
    } else if (shapesCode.matches(line[k])) {
      words.push_back(line[k]);
    }
  }
  return words;
}

/// Not those that load code or write files, nor those that name one file of many, with which no
/// answer could be used twice.
bool mayDefineMacros(const std::string& option) {
  static const Pattern fitting(
      "-O.*|-m[^/]+|-std=.*|--target=.*|-(ansi|pthread|undef)|"
      "-f(?!.*(plugin|profile|coverage|dump|time-|opt-info|record|save-|stack-usage|callgraph|"
      "prefix-map|random-seed|diagnostics|syntax-only|module|deps|compare-debug))[^/]+");
  return fitting.matches(option);
}

constexpr const char* kUsualStandard = "-std=gnu++20";

bool isBuiltAsCpp(const v1::InspectRequest& request, const Words& compiler,
                  const Options& options) {
  if (!options.language.empty() && options.language != "none")
    return options.language.starts_with("c++");
  const std::string& path = request.path();
  return isCppSourceName(path) || isCppHeaderName(path) ||
         (!compiler.empty() && isCppCompilerName(compiler.front())) ||
         (!path.ends_with(".c") && areFlagsOfCpp(options.others));
}

bool isOnlyForCpp(const std::string& flag) {
  return isCppStandard(flag) || flag.starts_with("-stdlib=") || flag.ends_with("exceptions") ||
         flag.ends_with("rtti");
}

/// The one that a compiler has by default, by its macros.
std::string standardOf(const Words& predefined) {
  static const Pattern date(R"(__cplusplus 20(\d\d)\d\dL)");
  const bool isStrict = std::ranges::count(predefined, "__STRICT_ANSI__ 1") > 0;
  for (const std::string& macro : predefined) {
    if (const Words match = date.groupsOf(macro); !match.empty())
      return (isStrict ? "-std=c++" : "-std=gnu++") + (match[1] > "20" ? "2b" : match[1]);
  }
  return kUsualStandard;
}

/// Its C is compiled by the same command.
Build buildOfFortran(const v1::InspectRequest& request, const Command& listed,
                     const Command& given) {
  Build build = {.compiler = compilerOf(given)};
  if (build.compiler.empty()) build.compiler = compilerOf(listed);
  build.isCompilerNamed = !build.compiler.empty();
  build.callees.assign(request.callees().begin(), request.callees().end());
  Words options;
  Words direct = {""};
  direct.insert(direct.end(), request.flags().begin(), request.flags().end());
  for (const Command& command : {listed, given, Command{".", direct}}) {
    append(build.fortranFlags, fortranFlagsOf(command));
    std::ranges::copy_if(command.words, std::back_inserter(options), [](const std::string& word) {
      return word.starts_with("-f") || word.starts_with("-O") || word.starts_with("-m");
    });
  }
  if (!build.isCompilerNamed) {
    build.compiler = {"gfortran", "-O3", "-march=native"};
    if (request.threads() > 1) options.emplace_back("-fopenmp");
  }
  build.flags = dialectOf(options, /*isClang=*/false);
  append(build.fortranFlags, build.flags);
  std::ranges::copy_if(
      build.compiler, std::back_inserter(build.predefiningFlags), [](const std::string& word) {
        return (word.starts_with("-O") || word.starts_with("-m")) && mayDefineMacros(word);
      });
  append(build.predefiningFlags, build.flags);
  Words question = {build.compiler.front()};
  append(question, build.predefiningFlags);
  build.predefined = predefinedBy(question, "c");
  if (build.predefined.empty()) build.predefined = frontend::macrosOfClang(build.predefiningFlags);
  return build;
}

}  // namespace

Build buildFor(const v1::InspectRequest& request) {
  const Command listed = request.compile_commands().empty()
                             ? Command()
                             : commandIn(request.compile_commands(), request.path());
  const Command given = commandOf(".", {request.command().begin(), request.command().end()});
  if (isFortranName(request.path())) return buildOfFortran(request, listed, given);
  Options options;
  options.add(listed);
  const size_t listedCount = options.others.size();
  options.add(given);

  Build build;
  build.compiler = compilerOf(given);
  if (build.compiler.empty()) {
    build.compiler = compilerOf(listed);
  } else {
    // Another compiler has its own level and target, and may not know the options of the first.
    const Words own(options.others.begin() + static_cast<long>(listedCount), options.others.end());
    options.others.resize(listedCount);
    options.others = dialectOf(options.others, /*isClang=*/false);
    append(options.others, own);
  }

  const bool isCpp = isBuiltAsCpp(request, build.compiler, options);
  std::erase_if(options.others, [&](const std::string& flag) {
    return isCpp ? flag.starts_with("-std=") && !isCppStandard(flag) : isOnlyForCpp(flag);
  });
  if (isCpp && build.compiler.empty() && !areFlagsOfCpp(options.others))
    options.others.emplace_back(kUsualStandard);
  if (build.compiler.empty()) build.predefiningFlags = {"-O3", "-march=native"};
  if (request.threads() > 1) build.predefiningFlags.emplace_back("-fopenmp");
  std::ranges::copy_if(options.others, std::back_inserter(build.predefiningFlags), mayDefineMacros);
  Words question = {build.compiler.empty() ? "cc" : build.compiler.front()};
  append(question, build.predefiningFlags);
  build.predefined = predefinedBy(question, isCpp ? "c++" : "c");
  if (isCpp && !areFlagsOfCpp(options.others)) {
    options.others.push_back(standardOf(build.predefined));
    build.predefiningFlags.push_back(options.others.back());
  }
  const bool isClang = std::ranges::count(build.predefined, "__clang__ 1") > 0;
  if (build.predefined.empty()) build.predefined = frontend::macrosOfClang(build.predefiningFlags);

  const Words path = foldersIn("CPATH", options);
  const Words systemPath = foldersIn(isCpp ? "CPLUS_INCLUDE_PATH" : "C_INCLUDE_PATH", options);
  // CPATH is searched after every -I, and before -isystem.
  const Words early = path.empty() ? std::exchange(options.system, {}) : Words();
  for (const Words& kind :
       {options.quoted, options.included, early, options.after, options.macros, options.headers,
        dialectOf(options.others, isClang), Words(request.flags().begin(), request.flags().end()),
        path, options.system, systemPath}) {
    append(build.flags, kind);
  }
  build.ambientFlags = path;
  append(build.ambientFlags, systemPath);
  return build;
}

}  // namespace tunectl::engine
