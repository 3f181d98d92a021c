#include "client/kernel_flags.h"

#include <fmt/core.h>
#include <wordexp.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

#include "base/error.h"

namespace tunectl::client {
namespace {

std::map<std::string, std::string> parseAssignments(const std::string& flag,
                                                    const std::vector<std::string>& words) {
  std::map<std::string, std::string> values;
  for (const std::string& word : words) {
    checkUtf8(flag, word);
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == word.size()) {
      throw InputError(fmt::format("{} {}: expected NAME=VALUE", flag, word),
                       fmt::format("write it as in `{} n=2000`", flag));
    }
    const auto [entry, added] = values.emplace(word.substr(0, equals), word.substr(equals + 1));
    if (!added && entry->second != word.substr(equals + 1)) {
      throw InputError(fmt::format("{} gives '{}' two values", flag, entry->first), "keep one");
    }
  }
  return values;
}

}  // namespace

void checkUtf8(const std::string& flag, const std::string& value) {
  if (!google::protobuf::internal::IsStructurallyValidUTF8(value)) {
    throw InputError(fmt::format("{} {}: the value is not UTF-8", flag, value));
  }
}

std::vector<v1::Size> parseSizes(const KernelFlags& flags) {
  std::vector<v1::Size> sizes;
  for (const auto& [name, text] : parseAssignments("--size", flags.sizes)) {
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size()) {
      throw InputError(
          fmt::format("--size {}={}: the value is not a 64-bit whole number", name, text),
          "give each size its own --size, in decimal digits; --set takes other values");
    }
    sizes.emplace_back().set_name(name);
    sizes.back().set_value(value);
  }
  return sizes;
}

std::vector<std::string> compilerWords(const std::string& command) {
  wordexp_t expansion = {};
  std::vector<std::string> words;
  if (wordexp(command.c_str(), &expansion, WRDE_NOCMD | WRDE_UNDEF) == 0) {
    words.assign(expansion.we_wordv, expansion.we_wordv + expansion.we_wordc);
    wordfree(&expansion);
  }
  if (words.empty()) {
    throw InputError(fmt::format("--cc '{}': expected a compiler and its flags", command),
                     "write it as in --cc 'gcc -O3 -march=native'; no shell runs it");
  }
  if (words[0].find('/') != std::string::npos) words[0] = std::filesystem::absolute(words[0]);
  return words;
}

v1::InspectRequest inspectRequest(const std::string& file, const KernelFlags& flags) {
  v1::InspectRequest request;
  request.set_path(file);
  for (const std::string& folder : flags.includeDirectories) request.add_flags("-I" + folder);
  for (const std::string& macro : flags.definitions) request.add_flags("-D" + macro);
  request.set_compile_commands(flags.compileCommands);
  for (const std::string& word : flags.command) request.add_command(word);
  for (const std::string& function : flags.functions) {
    checkUtf8("--function", function);
    if (std::ranges::count(request.functions(), function) == 0) request.add_functions(function);
  }
  request.mutable_lines()->Assign(flags.lines.begin(), flags.lines.end());
  for (const v1::Size& size : parseSizes(flags)) *request.add_sizes() = size;
  for (const auto& [name, value] : parseAssignments("--set", flags.settings)) {
    v1::Setting& setting = *request.add_settings();
    setting.set_name(name);
    setting.set_value(value);
  }
  for (const auto& [name, place] : flags.callees) {
    v1::FortranCallee& callee = *request.add_callees();
    callee.set_name(name);
    callee.set_file(place);
  }
  request.set_init(flags.init);
  if (!flags.space.empty()) request.set_keeps_to_xfor(flags.space == "xfor");
  request.set_cold(flags.cold);
  request.set_target(targetOf(flags));
  request.set_threads(flags.threads);
  request.set_floating_point(flags.floatingPoint == "relaxed" ? v1::FLOATING_POINT_RELAXED
                                                              : v1::FLOATING_POINT_STRICT);
  return request;
}

std::string shellWord(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("%+,-./:=@_").find(c) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string commandLine(const std::string& command, const std::string& file,
                        const KernelFlags& flags) {
  std::string line =
      fmt::format("tunectl {} {}", command, shellWord(file.starts_with('-') ? "./" + file : file));
  const auto add = [&](const char* flag, const std::vector<std::string>& values) {
    for (const std::string& value : values) {
      if (!value.empty()) line += fmt::format(" {} {}", flag, shellWord(value));
    }
  };
  add("--function", flags.functions);
  for (const int number : flags.lines) add("--line", {std::to_string(number)});
  add("--size", flags.sizes);
  add("--set", flags.settings);
  add("--init", {flags.init});
  add("-I", flags.includeDirectories);
  add("-D", flags.definitions);
  add("-p", {flags.compileCommands});
  if (!flags.command.empty() && !flags.command.front().empty()) {
    std::string compiler;
    for (const std::string& word : flags.command) compiler += ' ' + shellWord(word);
    add("--cc", {compiler.substr(1)});
  }
  if (flags.threads != 1) add("--threads", {std::to_string(flags.threads)});
  if (flags.floatingPoint != "strict") add("--fp", {flags.floatingPoint});
  if (flags.target != "cpu") add("--target", {flags.target});
  add("--space", {flags.space});
  return flags.cold ? line + " --cold" : line;
}

KernelFlags forFunction(KernelFlags flags, const std::string& function) {
  if (flags.functions.size() > 1) flags.functions = {function};
  return flags;
}

}  // namespace tunectl::client
