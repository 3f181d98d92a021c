#include "tests/gpu/stand_in/ptx.h"

#include <algorithm>
#include <sstream>
#include <stdexcept>

namespace tunectl::stand_in {
namespace {

using Words = std::vector<std::string>;

const Words kCodeNames = {"abs",  "add",  "and", "bar",  "bfe",  "bfi", "bra",  "clz", "copysign",
                          "cvt",  "cvta", "div", "dp2a", "dp4a", "ex2", "fma",  "ld",  "lg2",
                          "mad",  "max",  "min", "mov",  "mul",  "neg", "not",  "or",  "popc",
                          "prmt", "rcp",  "rem", "ret",  "selp", "set", "setp", "shf", "shl",
                          "shr",  "sqrt", "st",  "sub",  "xor"};

Words tokensOf(const std::string& ptx) {
  Words tokens;
  std::istringstream lines(ptx);
  for (std::string line; std::getline(lines, line);) {
    std::string spaced;
    for (const char c : line.substr(0, line.find("//"))) {
      spaced += std::string_view(",;:(){}[]+").find(c) == std::string::npos
                    ? std::string(1, c)
                    : std::string{' ', c, ' '};
    }
    std::istringstream words(spaced);
    for (std::string word; words >> word;) tokens.push_back(word);
  }
  return tokens;
}

bool isType(const std::string& word) {
  return word == "pred" ||
         (word.size() > 1 && std::string_view("bsuf").find(word[0]) != std::string::npos &&
          std::isdigit(word[1]) != 0);
}

Type typeOf(const std::string& word) {
  return word == "pred" ? Type{'p', 1} : Type{word[0], std::stoi(word.substr(1))};
}

class Parser {
 public:
  explicit Parser(const std::string& ptx) : tokens_(tokensOf(ptx)) {}

  std::map<std::string, Kernel> run() {
    std::map<std::string, Kernel> kernels;
    while (next_ < tokens_.size()) {
      const std::string word = take();
      if (word == ".func") throw std::runtime_error("a function that is no kernel");
      if (word != ".entry") continue;
      kernel_ = &kernels[take()];
      names_ = {{"%tid.x", {Operand::Kind::Register, ThreadNumber}},
                {"%ctaid.x", {Operand::Kind::Register, BlockNumber}}};
      head();
      body();
    }
    return kernels;
  }

 private:
  const std::string& take() { return tokens_.at(next_++); }
  bool skip(const char* token) { return tokens_.at(next_) == token && ++next_ > 0; }

  void head() {
    while (!skip("{")) {
      const std::string word = take();
      if (word == ".maxntid") kernel_->mostThreads = std::stoi(take());
      if (word != ".param") continue;
      const Type type = typeOf(take().substr(1));
      while (tokens_.at(next_).starts_with('.') || std::isdigit(tokens_.at(next_)[0]) != 0) ++next_;
      names_[take()].value = 8 * kernel_->parameterBytes.size();
      kernel_->parameterBytes.push_back(type.bits / 8);
    }
  }

  void body() {
    std::vector<std::pair<size_t, std::string>> jumps;
    std::map<std::string, size_t> labels;
    for (int depth = 1; depth > 0;) {
      const std::string word = take();
      if (word == "{" || word == "}") {
        depth += word == "{" ? 1 : -1;
      } else if (skip(":")) {
        labels[word] = kernel_->code.size();
      } else if (word == ".shared" || word == ".local") {
        variable(word == ".shared");
      } else if (word.starts_with('.')) {
        while (take() != ";") continue;
      } else if (const std::string target = instruction(word); !target.empty()) {
        jumps.emplace_back(kernel_->code.size() - 1, target);
      }
    }
    for (const auto& [place, label] : jumps)
      kernel_->code[place].operands = {{{.value = labels.at(label)}}};
  }

  /// `.align 16 .b8 name[64];`
  void variable(bool isShared) {
    const uint64_t alignment = skip(".align") ? std::stoi(take()) : 8;
    uint64_t bytes = typeOf(take().substr(1)).bits / 8;
    uint64_t& used = isShared ? kernel_->sharedBytes : kernel_->localBytes;
    used = (used + alignment - 1) / alignment * alignment;
    names_[take()] = {isShared ? Operand::Kind::Constant : Operand::Kind::Local, 0, used};
    if (skip("[")) bytes *= std::stoi(take());
    // A load may take the padding along.
    used += (bytes + alignment - 1) / alignment * alignment;
    while (take() != ";") continue;
  }

  Operand operand() {
    const std::string word = take();
    if (word.starts_with("0f") || word.starts_with("0d"))
      return {.value = std::stoull(word.substr(2), nullptr, 16)};
    if (std::isdigit(word[0]) != 0 || word[0] == '-')
      return {.value = std::stoull(word, nullptr, 0)};
    Operand made = named(word);
    if (skip("+")) made.value += std::stoull(take(), nullptr, 0);
    return made;
  }

  Operand named(const std::string& word) {
    if (!names_.contains(word) && word.find_first_of(".|!") != std::string::npos)
      throw std::runtime_error("the operand " + word);
    const auto [known, isNew] =
        names_.try_emplace(word, Operand{Operand::Kind::Register, kernel_->slots});
    kernel_->slots += isNew ? 1 : 0;
    return known->second;
  }

  /// Returns the label that it jumps to, if any.
  std::string instruction(std::string word) {
    Instruction& made = kernel_->code.emplace_back();
    if (word.starts_with('@')) {
      made.guardValue = word[1] != '!';
      made.guard = named(word.substr(made.guardValue ? 1 : 2)).slot;
      word = take();
    }
    made.text = word;
    std::istringstream parts(word);
    std::string part;
    std::getline(parts, part, '.');
    const auto name = std::ranges::find(kCodeNames, part == "barrier" ? "bar" : part);
    if (name == kCodeNames.end()) throw std::runtime_error("the instruction " + word);
    made.code = static_cast<Code>(name - kCodeNames.begin());
    while (std::getline(parts, part, '.')) {
      if (isType(part)) {
        made.types.push_back(typeOf(part));
      } else if (part == "global" || part == "shared" || part == "local" || part == "param") {
        made.space = part[0];
      } else if (part == "sat") {
        made.saturates = true;
      } else if (made.mode.empty()) {
        made.mode = part;
      }
    }
    const std::string label = made.code == Code::Bra ? take() : "";
    while (!skip(";")) {
      const char* end = skip("{") ? "}" : skip("[") ? "]" : nullptr;
      std::vector<Operand>& own = made.operands.emplace_back(1, operand());
      while (end != nullptr && !skip(end) && skip(",")) own.push_back(operand());
      skip(",");
    }
    return label;
  }

  Words tokens_;
  size_t next_ = 0;
  Kernel* kernel_ = nullptr;
  std::map<std::string, Operand> names_;
};

}  // namespace

std::map<std::string, Kernel> parseModule(const std::string& ptx) { return Parser(ptx).run(); }

}  // namespace tunectl::stand_in
