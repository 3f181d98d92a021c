#include "engine/fortran/flags.h"

#include <fmt/format.h>
#include <filesystem>

#include "base/error.h"
#include "base/language.h"
#include "base/pattern.h"
#include "compiler/ir/lists.h"
#include "engine/predefined.h"

namespace tunectl::engine {
namespace {

namespace fs = std::filesystem;

const Pattern& unhonouredFlag() {
  static const Pattern flag(
      R"(-f(real-\d+-real-\d+|integer-4-integer-8|default-real-1[06]|no-sign-zero|openacc|)"
      R"(d-lines-as-code|trapv|dec|dec-[-\w]+))");
  return flag;
}

/// Two files must agree in these for one to have the bits of the other's procedures.
std::string decidingBits(const Build& build) {
  static const Pattern harmless(
      R"(-f((no-)?(pic|PIC|pie|PIE|backtrace)|(fixed|free|max-errors|allow|intrinsic-modules).*|)"
      R"(preprocessed|implicit-none))");
  const std::vector<std::string> flags(build.compiler.begin() + 1, build.compiler.end());
  return fmt::to_string(fmt::join(
      filtered(flags, [](const std::string& flag) { return !harmless.matches(flag); }), " "));
}

}  // namespace

std::vector<std::string> fortranFlagsOf(const Command& command) {
  static const Pattern ofMeaning(
      R"(-(no)?cpp|-std=(f\d+|gnu|legacy)|-f(default-(real|double|integer)-8|(fixed|free)-form|)"
      R"(fixed-line-length-\w+|check=[-\w,]+|(no-)?(bounds-check|automatic)|preprocessed))");
  std::vector<std::string> flags;
  const std::vector<std::string>& words = command.words;
  for (size_t k = 1; k < words.size(); ++k) {
    const std::string option = words[k].substr(0, 2);
    if (option == "-I" || option == "-J" || option == "-D" || option == "-U") {
      const std::string value =
          words[k] == option && k + 1 < words.size() ? words[++k] : words[k].substr(2);
      flags.push_back(
          option == "-D" || option == "-U"
              ? option + value
              : "-I" +
                    fs::absolute(fs::path(command.directory) / value).lexically_normal().string());
    } else if (words[k].size() < 100 &&
               (ofMeaning.matches(words[k]) || unhonouredFlag().matches(words[k]))) {
      flags.push_back(words[k]);
    }
  }
  return flags;
}

FortranOptions::FortranOptions(const std::string& path, const Build& build) {
  const std::vector<std::string>& flags = build.fortranFlags;
  const std::string compiler = build.isCompilerNamed ? build.compiler.front() : "";
  request.set_build(decidingBits(build));
  for (const v1::FortranCallee& callee : build.callees) {
    fortran::tree::Request::External& external = *request.add_externals();
    external.set_name(callee.name());
    external.set_file(fs::absolute(callee.file()).lexically_normal());
  }
  constexpr int kFixedColumns = 72;
  constexpr int kAnyColumns = 1'000'000;
  request.set_folder(fs::absolute(path).parent_path());
  request.set_fixed_columns(kFixedColumns);
  const std::string ending = fs::path(path).extension();
  bool isPreprocessed = ending != lowercase(ending) || ending == ".fpp" || compiler.empty();
  std::vector<std::string> macros;
  for (const std::string& flag : flags) {
    const std::string value = flag.substr(std::min<size_t>(2, flag.size()));
    const auto refuse = [&](const std::string& cause) {
      throw InputError({{path},
                        "it is built with " + flag + ", " + cause,
                        "such a build keeps the original loops"});
    };
    if (flag.starts_with("-f") && unhonouredFlag().matches(flag))
      refuse("which tunectl cannot follow");
    if (flag == "-std=f95" || flag == "-std=f2003")
      refuse("and the call of tuned loops needs Fortran 2008");
    if (flag.starts_with("-std=")) dialect.lacksAssumedType = flag == "-std=f2008";
    if (flag.starts_with("-I")) request.add_include_folders(value);
    if (flag.starts_with("-D"))
      macros.push_back(value.find('=') == std::string::npos ? value + "=1" : value);
    if (flag.starts_with("-U")) macros.push_back(value);
    if (flag.ends_with("cpp") && !flag.starts_with("-D") && !flag.starts_with("-I"))
      isPreprocessed = flag == "-cpp";
    if (flag == "-ffixed-form" || flag == "-ffree-form")
      request.set_is_fixed_form(flag == "-ffixed-form");
    if (flag.starts_with("-ffixed-line-length-")) {
      const int columns = std::atoi(flag.substr(flag.rfind('-') + 1).c_str());
      request.set_fixed_columns(columns > 0 ? columns : kAnyColumns);
    }
    if (flag == "-fautomatic" || flag == "-fno-automatic")
      dialect.savesLocals = flag != "-fautomatic";
    if (flag == "-fbounds-check") dialect.checksBounds = true;
    if (flag.starts_with("-fcheck=")) {
      const std::set<std::string> kinds = fortran::identifiersIn(flag);
      dialect.checksBounds =
          dialect.checksBounds || kinds.contains("all") || kinds.contains("bounds");
    }
  }
  if (contains(flags, "-fdefault-integer-8")) dialect.integerKind = 8;
  if (contains(flags, "-fdefault-real-8")) dialect.realKind = 8;
  if (dialect.realKind == 8 && !contains(flags, "-fdefault-double-8")) dialect.doubleKind = 16;
  request.set_integer_kind(dialect.integerKind);
  request.set_real_kind(dialect.realKind);
  request.set_double_kind(dialect.doubleKind);

  for (const char* flangs : {"__flang__", "__flang_major__"}) request.add_macros(flangs);
  if (!isPreprocessed || contains(flags, "-fpreprocessed")) return;
  std::vector<std::string> question = {compiler.empty() ? "gfortran" : compiler, "-cpp",
                                       "-ffree-form"};
  if (contains(flags, "-fopenmp")) question.emplace_back("-fopenmp");
  for (std::string macro : predefinedBy(question, "f95-cpp-input"))
    request.add_macros(macro.replace(std::min(macro.find(' '), macro.size()), 1, "="));
  request.mutable_macros()->Add(macros.begin(), macros.end());
}

}  // namespace tunectl::engine
