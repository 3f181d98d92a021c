#include "client/launcher/compiler_words.h"

#include <unistd.h>

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>
#include <utility>

#include "base/byte_order_mark.h"
#include "base/files.h"
#include "base/language.h"

namespace tunectl::client {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

namespace {

/// As gcc and clang split it: a backslash protects any character, also in a quotation.
Words wordsOfResponse(std::string_view text) {
  Words words;
  bool isInWord = false;
  char quote = 0;
  for (size_t k = byteOrderMarkLength(text); k < text.size(); ++k) {
    const char c = text[k];
    const bool isBlank = quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0;
    if (!std::exchange(isInWord, !isBlank) && !isBlank) words.emplace_back();
    if (c == '\\' && k + 1 < text.size()) {
      words.back() += text[++k];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (!isBlank) {
      words.back() += c;
    }
  }
  return words;
}

/// `open` has the files that are being read, so one that names itself is left to the compiler.
void expand(const std::string& word, std::set<std::string>& open, Words& words) {
  std::error_code absent;
  const std::string file = word.starts_with('@') ? word.substr(1) : "";
  if (!fs::is_regular_file(file, absent) || access(file.c_str(), R_OK) != 0 ||
      !open.insert(file).second)
    return words.push_back(word);
  for (const std::string& inner : wordsOfResponse(readFile(file))) expand(inner, open, words);
  open.erase(file);
}

/// Of an option that may be joined to its value, or stand before it. The last one counts.
std::string valueOf(const Words& command, const std::string& option) {
  std::string value;
  for (size_t k = 1; k < command.size(); ++k) {
    if (!command[k].starts_with(option)) continue;
    value = command[k] == option && k + 1 < command.size() ? command[++k]
                                                           : command[k].substr(option.size());
  }
  return value;
}

}  // namespace

Words withResponsesRead(const Words& command) {
  Words words;
  std::set<std::string> open;
  for (const std::string& word : command) expand(word, open, words);
  return words;
}

std::string responseWith(std::span<const std::string> words) {
  std::ostringstream text;
  for (const std::string& word : words) text << std::quoted(word) << '\n';
  return text.str();
}

std::string outputOf(const Words& command) { return valueOf(command, "-o"); }

std::vector<size_t> inputsOf(const Words& command) {
  static const std::set<std::string> compilesNothing = {"-E", "-M", "-MM", "-fsyntax-only", "-###"};
  static const std::set<std::string> takesFile = {"-o",  "-MF",      "-MT",
                                                  "-MQ", "-include", "-imacros"};
  std::vector<size_t> places;
  // Otherwise a compiler takes .C for C++, and tunectl for C.
  bool isLanguageKnown = std::ranges::any_of(
      std::span(command).first(std::min<size_t>(command.size(), 2)), isCppCompilerName);
  // What a Fortran file calls could not go into its assembly.
  const bool isForAssembler = std::ranges::count(command, "-S") > 0;
  for (size_t k = 0; k < command.size(); ++k) {
    const std::string& word = command[k];
    if (word.starts_with("-x")) {
      const std::string language =
          word == "-x" && k + 1 < command.size() ? command[k + 1] : word.substr(2);
      if (language != "c" && language != "c++") return {};
      isLanguageKnown = true;
    }
    const bool readsInput = word == "-" && (k == 0 || command[k - 1] != "-o");
    if (compilesNothing.contains(word) || readsInput) return {};
    if (k > 0 &&
        (word.ends_with(".c") || isCppSourceName(word) ||
         (isFortranName(word) && !isForAssembler) || (isLanguageKnown && word.ends_with(".C"))) &&
        !word.starts_with('-') && !takesFile.contains(command[k - 1]))
      places.push_back(k);
  }
  return places;
}

Words depfilesOf(const Words& command, const std::vector<size_t>& inputs) {
  Words named;
  const std::string output = outputOf(command);
  if (const std::string file = valueOf(command, "-MF"); !file.empty()) named.push_back(file);
  for (const std::string& word : command) {
    if (word.starts_with("-Wp,-MD,") || word.starts_with("-Wp,-MMD,")) {
      const size_t start = word.find("D,") + 2;
      named.push_back(word.substr(start, word.find(',', start) - start));
    }
  }
  if (!named.empty() ||
      (std::ranges::count(command, "-MD") + std::ranges::count(command, "-MMD")) == 0)
    return named;
  if (!output.empty()) named.push_back(fs::path(output).replace_extension(".d"));
  for (const size_t k : inputs) {
    const std::string name = fs::path(command[k]).filename().replace_extension(".d");
    named.insert(named.end(), {name, "a-" + name});  // The second is gcc's, where it also links.
  }
  return named;
}

std::vector<PrefixMap> prefixMapsOf(const Words& command) {
  static const std::set<std::string> flags = {
      "-ffile-prefix-map=", "-fdebug-prefix-map=", "-fmacro-prefix-map=", "-fprofile-prefix-map=",
      "-fcoverage-prefix-map="};
  std::vector<PrefixMap> maps;
  for (const std::string& word : command) {
    const size_t start = word.find('=') + 1;
    const size_t middle = word.find('=', start);
    if (middle != std::string::npos && flags.contains(word.substr(0, start)))
      maps.push_back(
          {word.substr(0, start), word.substr(start, middle - start), word.substr(middle + 1)});
  }
  return maps;
}

Words fastFlagsLackedBy(const Words& command) {
  std::string level;
  bool isNative = false;
  for (const std::string& word : command) {
    if (word.starts_with("-O")) level = word;
    if (word.starts_with("-march=") || word.starts_with("-mcpu="))
      isNative = word.ends_with("=native");
  }
  Words lacked;
  if (level != "-O3" && level != "-Ofast") lacked.emplace_back("-O3");
  if (!isNative) lacked.emplace_back("-march=native");
  return lacked;
}

void addFlags(Words& command, const Words& flags) {
  command.insert(std::ranges::find(command, "--"), flags.begin(), flags.end());
}

}  // namespace tunectl::client
