#include "compiler/splice/marks.h"

#include <fmt/format.h>

#include <charconv>
#include <sstream>

#include "base/byte_order_mark.h"
#include "base/hash.h"

namespace tunectl::splice {
namespace {

constexpr std::string_view kBegin = "/*tunectlbegin:";
constexpr std::string_view kEnd = "/*tunectlend:";
constexpr size_t kNone = std::string::npos;

std::string withoutBlanks(std::string_view text) {
  std::string rest(text.substr(byteOrderMarkLength(text)));
  std::erase_if(rest, [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); });
  return rest;
}

}  // namespace

Standing standingOf(std::string_view text) {
  if (text.find("tunectl") == kNone) return Standing::Unmarked;
  const std::string dense = withoutBlanks(text);
  const size_t head = dense.find(std::string(kBegin) + "origin*/");
  if (head == kNone) return dense.find(kBegin) == kNone ? Standing::Unmarked : Standing::Headless;
  return dense.find("checksum:" + checksumOf(text), head) < dense.find(kEnd, head)
             ? Standing::Intact
             : Standing::Edited;
}

std::string checksumOf(std::string_view text) {
  const std::string dense = withoutBlanks(text);
  std::string own;
  for (size_t from = 0; from < dense.size();) {
    const size_t begin = dense.find(kBegin, from);
    const size_t end = dense.find("*/", dense.find(kEnd, begin));
    own.append(dense, from, end == kNone ? kNone : begin - from);
    from = end == kNone ? kNone : end + 2;
  }
  return sha256(own).substr(0, 16);
}

bool namesAsItsSource(std::string_view text, const std::string& fileName) {
  if (text.find("by tunectl from " + fileName + ". ") != kNone) return true;
  const size_t command = text.find("/* command: tunectl ");
  if (command == kNone) return false;
  const std::string_view line = text.substr(command, text.find("*/", command) - command);
  const size_t at = line.find(fileName);
  return at != kNone && at > 0 && std::string_view(" /'").find(line[at - 1]) != kNone &&
         line.find_first_of(" '", at + fileName.size()) == at + fileName.size();
}

std::string asWord(const std::string& function) {
  std::string word;
  for (const char c : function) {
    const bool isSafe = std::string_view(" */%").find(c) == kNone;
    word += isSafe ? std::string(1, c) : fmt::format("%{:02x}", c);
  }
  return word;
}

std::string fromWord(const std::string& word) {
  std::string function;
  for (size_t at = 0; at < word.size(); ++at) {
    unsigned char code = word[at];
    if (code == '%' && at + 2 < word.size()) {
      std::from_chars(&word[at + 1], &word[at + 3], code, 16);
      at += 2;
    }
    function += static_cast<char>(code);
  }
  return function;
}

std::set<std::string> tunedFunctionsIn(std::string_view text) {
  constexpr std::string_view kMarker = "/* tunectl begin:";
  std::set<std::string> functions;
  for (size_t at = 0; (at = text.find(kMarker, at)) != kNone;) {
    at += kMarker.size();
    std::istringstream words{std::string(text.substr(at, text.find('/', at) - at))};
    std::string function;
    std::string part;
    if (words >> function >> part && part == "guard") functions.insert(fromWord(function));
  }
  return functions;
}

}  // namespace tunectl::splice
