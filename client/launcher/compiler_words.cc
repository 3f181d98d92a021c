#include "client/launcher/compiler_words.h"

#include <algorithm>
#include <iomanip>
#include <set>
#include <sstream>

#include "base/files.h"

namespace tunectl::client {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

namespace {

/// The text of the file that a word `@FILE` names; empty for any other word.
std::string responseOf(const std::string& word) {
  std::error_code absent;
  return word.starts_with('@') && fs::is_regular_file(word.substr(1), absent)
             ? readFile(word.substr(1))
             : "";
}

}  // namespace

std::vector<size_t> inputsOf(const Words& command) {
  static const std::set<std::string> compilesNothing = {"-E", "-M", "-MM", "-fsyntax-only", "-###"};
  static const std::set<std::string> takesFile = {"-o",  "-MF",      "-MT",
                                                  "-MQ", "-include", "-imacros"};
  std::vector<size_t> places;
  bool isToldC = false;  // Otherwise a compiler takes .C for C++.
  for (size_t k = 0; k < command.size(); ++k) {
    const std::string& word = command[k];
    const bool isOtherLanguage =
        word.starts_with("-x")
            ? word != "-xc" && (word != "-x" || k + 1 == command.size() || command[k + 1] != "c")
            : k < 2 && fs::path(word).filename().string().find("++") != std::string::npos;
    const bool readsInput = word == "-" && (k == 0 || command[k - 1] != "-o");
    if (compilesNothing.contains(word) || isOtherLanguage || readsInput) return {};
    isToldC |= word.starts_with("-x");
    if (k > 0 && (word.ends_with(".c") || (isToldC && word.ends_with(".C"))) &&
        !word.starts_with('-') && !takesFile.contains(command[k - 1]))
      places.push_back(k);
  }
  return places;
}

Words depfilesOf(const Words& command, const std::vector<size_t>& inputs) {
  Words named;
  std::string output;
  for (size_t k = 1; k < command.size(); ++k) {
    const std::string& word = command[k];
    const auto valueOf = [&](size_t length) {
      return word.size() > length || k + 1 == command.size() ? word.substr(length) : command[k + 1];
    };
    if (word.starts_with("-MF")) named.push_back(valueOf(3));
    if (word.starts_with("-o")) output = valueOf(2);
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

bool mayHideDepfile(const Words& command) {
  return std::ranges::any_of(command, [](const std::string& word) {
    const std::string text = responseOf(word);
    return std::ranges::any_of(Words{"-MD", "-MMD", "-MF"}, [&](const std::string& flag) {
      return text.find(flag) != std::string::npos;
    });
  });
}

std::vector<PrefixMap> prefixMapsOf(const Words& command) {
  static const std::set<std::string> flags = {
      "-ffile-prefix-map=", "-fdebug-prefix-map=", "-fmacro-prefix-map=", "-fprofile-prefix-map=",
      "-fcoverage-prefix-map="};
  std::vector<PrefixMap> maps;
  const auto take = [&](const std::string& word) {
    const size_t start = word.find('=') + 1;
    const size_t middle = word.find('=', start);
    if (middle != std::string::npos && flags.contains(word.substr(0, start)))
      maps.push_back(
          {word.substr(0, start), word.substr(start, middle - start), word.substr(middle + 1)});
  };
  for (const std::string& word : command) {
    take(word);
    std::istringstream response(responseOf(word));
    for (std::string inner; response >> std::quoted(inner);) take(inner);
  }
  return maps;
}

}  // namespace tunectl::client
