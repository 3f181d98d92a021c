#include "client/optimize/printed_fields.h"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>
#include <string>

#include "base/pattern.h"

namespace tunectl::client {
namespace {

using Vocabulary = std::set<std::string, std::less<>>;

constexpr std::string_view kSeparators = " \t\r,;=|()[]{}<>\"'";
constexpr std::string_view kDigits = "0123456789";

/// In lower case, without the marks that end a label or a sentence.
std::string wordIn(std::string_view field) {
  std::string word(field.substr(0, field.find_last_not_of(":.!") + 1));
  for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return word;
}

bool isRate(const std::string& word) {
  return word.ends_with("/s") || word.ends_with("/sec") || word.find("flop") < word.size() ||
         word.ends_with("lups") || word == "fps" || word == "hz";
}

bool isUnitOfTiming(std::string_view field) {
  static const Vocabulary units = {"ns",      "us",   "µs",           "ms",           "s",
                                   "usec",    "msec", "sec",          "secs",         "second",
                                   "seconds", "min",  "milliseconds", "microseconds", "minutes",
                                   "cycles",  "ticks"};
  const std::string word = wordIn(field);
  return units.contains(word.substr(0, word.find('/'))) || isRate(word);  // As in sec/step.
}

bool isLabelOfTiming(std::string_view field) {
  static const Vocabulary labels = {"took", "elapsed", "duration", "seconds", "wall", "cpu", "eta",
                                    "date", "jan",     "feb",      "mar",     "apr",  "may", "jun",
                                    "jul",  "aug",     "sep",      "oct",     "nov",  "dec"};
  const std::string word = wordIn(field);
  return labels.contains(word) || isRate(word) || word.find("time") < word.size() ||
         word.find("clock") < word.size();
}

/// As in 10:57:42, 2026-12-31 and 12/31/26.
bool isClockOrDate(std::string_view field) {
  const auto isJoint = [&](size_t k) {
    return std::string_view(":-/").find(field[k]) != std::string_view::npos &&
           hasDigit(field.substr(k - 1, 1)) && hasDigit(field.substr(k + 1, 1));
  };
  int joints = 0;
  for (size_t k = 1; k + 1 < field.size(); ++k) joints += isJoint(k) ? 1 : 0;
  return joints >= 2;
}

}  // namespace

Fields fieldsOf(std::string_view line) {
  Fields fields;
  for (size_t start = 0; (start = line.find_first_not_of(kSeparators, start)) < line.size();
       start += fields.back().size())
    fields.push_back(line.substr(start, line.find_first_of(kSeparators, start) - start));
  return fields;
}

bool hasDigit(std::string_view field) { return field.find_first_of(kDigits) < field.size(); }

bool isTiming(const Fields& fields, size_t k) {
  const std::string_view field = fields[k];
  if (isClockOrDate(field) || isLabelOfTiming(field.substr(0, field.find_first_of(kDigits))) ||
      isUnitOfTiming(field.substr(field.find_last_of(kDigits) + 1)) ||
      (k + 1 < fields.size() && isUnitOfTiming(fields[k + 1])))
    return true;
  size_t label = k;
  while (label > 0 && !hasDigit(fields[label - 1])) --label;
  if (label > 0 && isClockOrDate(fields[label - 1]) && field.size() == 4 && field.starts_with("20"))
    return true;                                                         // The year.
  if (label > 0 && label < k && isUnitOfTiming(fields[label])) ++label;  // The last number's.
  for (; label < k; ++label) {
    if (isLabelOfTiming(fields[label])) return true;
  }
  return false;
}

bool isQuantity(const Fields& fields, size_t k) {
  static const Vocabulary editions = {"version", "release", "revision", "rev", "ver", "v"};
  const auto isCopyright = [](std::string_view field) { return wordIn(field) == "copyright"; };
  static const Pattern number(R"((.*:)?[-+$]?\.?\d.*|[0-9a-f]{6,})");
  static const Pattern name(R"(\dd|\d+(\.\d+){2,}.*)");  // As in 3D and 1.4.2.
  constexpr size_t kLongestNumber = 200;
  const std::string word = wordIn(fields[k].substr(0, kLongestNumber));
  return number.matches(word) && !name.matches(word) &&
         (k == 0 || !editions.contains(wordIn(fields[k - 1]))) &&
         std::ranges::none_of(fields | std::views::take(k), isCopyright);
}

bool isPrecise(std::string_view field) {
  constexpr int kFewestDigits = 5;
  const bool isHex = field.starts_with("0x") || field.starts_with("-0x");
  field = field.substr(0, field.find_first_of(isHex ? "pP" : "eE", field.find('.')));
  field = field.substr(0, field.find_last_of("123456789") + 1);
  field.remove_prefix(std::min(field.find_first_of("123456789"), field.size()));
  return std::ranges::count_if(field, [](unsigned char c) { return std::isxdigit(c) != 0; }) >=
         kFewestDigits;
}

bool isVerdict(std::string_view field) {
  static const Vocabulary verdicts = {"passed", "successful", "verified", "validates", "correct"};
  return field == "PASS" || verdicts.contains(wordIn(field));
}

}  // namespace tunectl::client
