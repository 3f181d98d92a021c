#include "engine/compile_commands.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include <algorithm>
#include <optional>
#include <set>

#include "base/byte_order_mark.h"
#include "base/error.h"
#include "base/files.h"
#include "base/language.h"

namespace tunectl::engine {
namespace {

namespace fs = std::filesystem;
namespace yaml = llvm::yaml;
using Words = std::vector<std::string>;

std::string textOf(const fs::path& file, const std::string& remedy = "") {
  try {
    std::string text = readFile(file);
    return text.erase(0, byteOrderMarkLength(text));
  } catch (const SystemError& unreadable) {
    throw InputError(unreadable.what(), remedy);
  }
}

/// As a shell splits it, with nothing expanded. Nothing where a quotation does not end.
std::optional<Words> shellWordsOf(std::string_view line) {
  Words words;
  bool isInWord = false;
  char quote = 0;
  for (size_t k = 0; k < line.size(); ++k) {
    const char c = line[k];
    const bool wasInWord = std::exchange(isInWord, quote != 0 || !llvm::isSpace(c));
    if (!isInWord) continue;
    if (!wasInWord) words.emplace_back();
    if (c == '\\' && quote != '\'' && k + 1 < line.size()) {
      if (quote != 0 && !llvm::StringRef("\"\\$`").contains(line[k + 1])) words.back() += c;
      words.back() += line[++k];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return quote == 0 ? std::optional(words) : std::nullopt;
}

/// Read as YAML, as Clang's tools read it: that admits the comma after a last entry, which joining
/// the output of `clang -MJ` leaves, and paths that are not UTF-8.
class Database {
 public:
  explicit Database(fs::path path)
      : path_(std::move(path)),
        text_(textOf(path_,
                     "-p takes the build folder; CMake writes this file there when it is run with "
                     "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")),
        stream_(text_, sources_) {
    sources_.setDiagHandler(
        [](const llvm::SMDiagnostic& message, void* self) {
          auto& first = static_cast<Database*>(self)->malformed_;
          if (!first) first = message;
        },
        this);
  }

  Command commandFor(const std::string& file) {
    const fs::path wanted = fs::absolute(file).lexically_normal();
    if (text_.find('\0') != std::string::npos) {
      refuse(llvm::SMLoc::getFromPointer(&text_[text_.find('\0')]),
             "this is not UTF-8 text; it may be UTF-16");
    }
    std::optional<Entry> found;
    for (yaml::Node& node : expect<yaml::SequenceNode>(stream_.begin()->getRoot(), "a list")) {
      const Entry entry = entryOf(node);
      std::error_code missing;
      const bool isSame = entry.file == wanted || (entry.file.filename() == wanted.filename() &&
                                                   fs::equivalent(entry.file, wanted, missing));
      if (isSame && !found) found = entry;
    }
    requireWellFormed();
    if (found) return commandOf(*found);
    throw InputError({{path_.string()},
                      fmt::format("no command compiles {}", file),
                      "give its flags with -I and -D in place of -p"});
  }

 private:
  struct Entry {
    llvm::SMLoc place;
    fs::path directory;
    fs::path file;
    std::optional<Words> arguments;
    std::optional<std::string> command;
  };

  [[noreturn]] void refuse(llvm::SMLoc place, const std::string& cause) const {
    const auto [line, column] = sources_.getLineAndColumn(place);
    throw InputError({{path_.string(), static_cast<int>(line), static_cast<int>(column)},
                      cause,
                      "mend it, or have the build write the file again"});
  }

  void requireWellFormed() const {
    if (malformed_)
      refuse(malformed_->getLoc(), "this is not JSON: " + malformed_->getMessage().str());
  }

  template <typename Kind>
  Kind& expect(yaml::Node* node, const std::string& what) const {
    requireWellFormed();
    if (auto* fitting = llvm::dyn_cast<Kind>(node)) return *fitting;
    refuse(node->getSourceRange().Start, fmt::format("expected {} here", what));
  }

  std::string stringOf(yaml::Node* node) const {
    llvm::SmallString<256> storage;
    const llvm::StringRef value = expect<yaml::ScalarNode>(node, "a string").getValue(storage);
    requireWellFormed();
    return value.str();
  }

  Entry entryOf(yaml::Node& node) const {
    Entry entry;
    std::optional<std::string> directory;
    std::optional<std::string> file;
    for (yaml::KeyValueNode& field : expect<yaml::MappingNode>(&node, "an object")) {
      const std::string key = stringOf(field.getKey());
      if (!entry.place.isValid()) entry.place = field.getKey()->getSourceRange().Start;
      if (key == "directory") directory = stringOf(field.getValue());
      if (key == "file") file = stringOf(field.getValue());
      if (key == "command") entry.command = stringOf(field.getValue());
      if (key != "arguments") continue;
      entry.arguments.emplace();
      for (yaml::Node& word : expect<yaml::SequenceNode>(field.getValue(), "a list of strings"))
        entry.arguments->push_back(stringOf(&word));
    }
    requireWellFormed();
    if (!entry.place.isValid()) entry.place = node.getSourceRange().Start;
    if (!directory) refuse(entry.place, R"(this entry has no "directory")");
    if (!file) refuse(entry.place, R"(this entry has no "file")");
    if (!entry.command && !entry.arguments)
      refuse(entry.place, R"(this entry has neither "command" nor "arguments")");
    entry.directory = fs::absolute(path_).parent_path() / *directory;
    entry.file = (entry.directory / *file).lexically_normal();
    return entry;
  }

  Command commandOf(const Entry& entry) const {
    const std::optional<Words> words =
        entry.arguments ? entry.arguments : shellWordsOf(entry.command.value_or(""));
    if (!words) refuse(entry.place, "a quotation in this entry's command does not end");
    if (words->empty()) refuse(entry.place, "this entry's command is empty");
    try {
      return engine::commandOf(entry.directory, *words);
    } catch (const InputError& error) {
      refuse(entry.place, error.diagnostic().cause);
    }
  }

  fs::path path_;
  std::string text_;
  llvm::SourceMgr sources_;
  yaml::Stream stream_;
  std::optional<llvm::SMDiagnostic> malformed_;
};

/// As Clang's compile_flags.txt, but the compiler may come first, and as in CMake, a line that
/// starts `SHELL:` has several words.
Command listedIn(const fs::path& file) {
  const std::string text = textOf(file);
  Words words;
  int number = 0;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    line = line.trim();
    if (line.consume_front("SHELL:")) {
      const std::optional<Words> several = shellWordsOf(line);
      if (!several) throw InputError({{file.string(), number, 1}, "a quotation does not end"});
      words.insert(words.end(), several->begin(), several->end());
    } else if (!line.empty()) {
      words.push_back(line.str());
    }
  }
  if (words.empty() || words.front().starts_with('-')) words.insert(words.begin(), "");
  return commandOf(fs::absolute(file).parent_path(), words);
}

Words::const_iterator compilerAmong(const Words& words) {
  static const std::set<std::string> launchers = {"buildcache", "ccache", "distcc",
                                                  "gomacc",     "icecc",  "sccache"};
  auto word = words.begin();
  while (words.end() - word > 1 && !word[1].starts_with('-')) {
    const std::string name = fs::path(*word).filename();
    if (name == "tunectl" && word[1] == "cc") {
      word = std::find_if(word + 2, words.end(), [](auto& one) { return !one.starts_with('-'); });
    } else if (launchers.contains(name) && !word[1].ends_with(".c") && !isCppSourceName(word[1])) {
      ++word;
    } else {
      break;
    }
  }
  return word;
}

}  // namespace

Command commandOf(const std::string& directory, const std::vector<std::string>& words) {
  llvm::SmallVector<const char*> expanded;
  for (auto word = compilerAmong(words); word != words.end(); ++word)
    expanded.push_back(word->c_str());
  llvm::BumpPtrAllocator memory;
  llvm::cl::ExpansionContext expansion(memory, llvm::cl::TokenizeGNUCommandLine);
  if (llvm::Error error = expansion.setCurrentDir(directory).expandResponseFiles(expanded)) {
    throw InputError(llvm::toString(std::move(error)));
  }
  return {directory, {expanded.begin(), expanded.end()}};
}

Command commandIn(const fs::path& database, const std::string& file) {
  if (database.extension() == ".txt") return listedIn(database);
  std::error_code missing;
  const bool isFile = fs::is_regular_file(database, missing);
  return Database(isFile ? database : database / "compile_commands.json").commandFor(file);
}

}  // namespace tunectl::engine
