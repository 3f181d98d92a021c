#include "client/optimize/stable_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>
#include <sstream>
#include <utility>

#include "client/optimize/printed_fields.h"

namespace tunectl::client {
namespace {

using Parts = std::vector<std::string_view>;

Parts linesOf(std::string_view text) {
  Parts lines;
  for (size_t start = 0; start <= text.size(); start += lines.back().size() + 1)
    lines.push_back(text.substr(start, text.find('\n', start) - start));
  return lines;
}

/// Lines that one statement printed are of one kind.
std::string kindOf(std::string_view line) {
  std::string kind;
  for (const std::string_view field : fieldsOf(line))
    kind.append(kind.empty() ? "" : " ").append(hasDigit(field) ? "*" : field);
  return kind;
}

std::set<std::string> kindsOfVaryingNumber(const std::deque<std::string>& samples) {
  std::map<std::string, std::vector<size_t>> counts;
  for (size_t k = 0; k < samples.size(); ++k) {
    for (const std::string_view line : linesOf(samples[k]))
      ++counts.try_emplace(kindOf(line), samples.size()).first->second[k];
  }
  std::set<std::string> kinds;
  for (const auto& [kind, each] : counts) {
    if (std::ranges::min(each) != std::ranges::max(each)) kinds.insert(kind);
  }
  return kinds;
}

bool areClose(std::string_view one, std::string_view other, double tolerance) {
  if (one == other || tolerance == 0) return one == other;
  // What stands around a number, such as a unit, must be the same.
  const auto split = [](std::string_view field) {
    const size_t start = std::min(field.find_first_of("-.0123456789"), field.size());
    double value = NAN;
    const char* end = std::from_chars(field.data() + start, field.data() + field.size(), value).ptr;
    return std::pair(value, std::pair(field.substr(0, start), field.substr(end - field.data())));
  };
  const auto [a, aroundA] = split(one);
  const auto [b, aroundB] = split(other);
  return aroundA == aroundB && std::abs(a - b) <= tolerance * std::min(std::abs(a), std::abs(b));
}

std::string excerptOf(std::string_view line) {
  constexpr size_t kLongest = 100;
  return std::string(line.substr(0, kLongest)) + (line.size() > kLongest ? "..." : "");
}

/// With each run of blanks as one space, and none at its ends.
std::string squeezed(std::string_view line) {
  std::string text;
  std::istringstream words{std::string(line)};
  for (std::string word; words >> word;) text += (text.empty() ? "" : " ") + word;
  return text;
}

std::string inPlaceOf(std::string_view found, std::string_view expected) {
  return fmt::format("`{}` in place of `{}`", excerptOf(found), excerptOf(expected));
}

/// The lines of each kind that is a key there.
std::map<std::string, Parts> linesByKind(std::string_view text, const auto& kinds) {
  std::map<std::string, Parts> found;
  if (kinds.empty()) return found;
  for (const std::string_view line : linesOf(text)) {
    if (const std::string kind = kindOf(line); kinds.contains(kind)) found[kind].push_back(line);
  }
  return found;
}

/// Both are of one kind.
bool agreeButForTimings(std::string_view one, std::string_view other, double tolerance = 0) {
  const Fields ours = fieldsOf(one);
  const Fields theirs = fieldsOf(other);
  for (size_t k = 0; k < ours.size(); ++k) {
    if (!areClose(ours[k], theirs[k], tolerance) && !isTiming(ours, k)) return false;
  }
  return true;
}

size_t commonLength(const auto& ours, const auto& theirs) {
  const auto agree = [](auto one, auto other) { return agreeButForTimings(one, other); };
  return std::ranges::mismatch(ours, theirs, agree).in1 - ours.begin();
}

bool holdsNumber(std::string_view line, bool (*counts)(std::string_view)) {
  const Fields fields = fieldsOf(line);
  for (size_t k = 0; k < fields.size(); ++k) {
    if (counts(fields[k]) && !isTiming(fields, k)) return true;
  }
  return false;
}

}  // namespace

StableText::Lines StableText::Pattern::arrange(std::string_view text) const {
  Lines arranged = linesOf(text);
  if (!uncounted.empty())
    std::erase_if(arranged,
                  [&](std::string_view line) { return uncounted.contains(kindOf(line)); });
  if (isUnordered) std::ranges::sort(arranged);
  return arranged;
}

void StableText::Pattern::fitEnds(const std::deque<std::string>& samples, const Pattern& earlier) {
  std::vector<std::map<std::string, Parts>> found;
  found.reserve(samples.size());
  for (const std::string& sample : samples) found.push_back(linesByKind(sample, uncounted));
  for (auto& [kind, ends] : uncounted) {
    const Parts& ours = found.front()[kind];
    const auto before = earlier.uncounted.find(kind);
    const bool isNew = before == earlier.uncounted.end();
    size_t leading = isNew ? ours.size() : before->second.leading.size();
    size_t trailing = ours.size();
    for (auto& theirs : found) leading = std::min(leading, commonLength(ours, theirs[kind]));
    for (auto& theirs : found) {
      trailing =
          std::min({trailing, theirs[kind].size() - leading,
                    commonLength(std::views::reverse(ours), std::views::reverse(theirs[kind]))});
    }
    if (!isNew && leading == before->second.leading.size())
      trailing = std::min(trailing, before->second.trailing.size());
    ends = {{ours.begin(), ours.begin() + static_cast<long>(leading)},
            {ours.end() - static_cast<long>(trailing), ours.end()}};
  }
}

// A faster program may print fewer lines, and so not all of the leading ones.
std::optional<std::string> StableText::Pattern::differenceAtEnds(std::string_view text,
                                                                 double tolerance) const {
  std::map<std::string, Parts> found = linesByKind(text, uncounted);
  for (const auto& [kind, ends] : uncounted) {
    const Parts& theirs = found[kind];
    if (theirs.size() < ends.trailing.size()) return "fewer lines";
    const size_t rest = theirs.size() - ends.trailing.size();
    for (size_t k = 0; k < theirs.size(); ++k) {
      if (k < rest && k >= ends.leading.size()) continue;
      const std::string_view ours = k < rest ? ends.leading[k] : ends.trailing[k - rest];
      if (!agreeButForTimings(ours, theirs[k], tolerance)) return inPlaceOf(theirs[k], ours);
    }
  }
  return std::nullopt;
}

/// What varied in samples that are gone still does, as long as the lines keep their numbers.
void StableText::Pattern::inherit(const Pattern& earlier) {
  if (isUnordered != earlier.isUnordered || uncounted.size() != earlier.uncounted.size()) return;
  for (const auto& [k, fields] : earlier.varying) {
    std::set<size_t>& ours = varying.try_emplace(k, fields).first->second;
    if (fields.empty()) ours.clear();
    if (!ours.empty()) ours.insert(fields.begin(), fields.end());
  }
}

void StableText::Pattern::fit(const std::deque<std::string>& samples) {
  lines = arrange(samples.front());
  std::set<size_t> shapeless;
  for (const std::string& sample : samples) {
    const Lines theirs = arrange(sample);
    for (size_t k = 0; k < lines.size(); ++k) {
      if (lines[k] == theirs[k]) continue;
      const Parts ours = fieldsOf(lines[k]);
      const Parts others = fieldsOf(theirs[k]);
      if (ours.size() != others.size() || ours == others) shapeless.insert(k);
      for (size_t field = 0; field < std::min(ours.size(), others.size()); ++field) {
        if (ours[field] != others[field]) varying[k].insert(field);
      }
    }
  }
  for (const size_t k : shapeless) varying[k].clear();
}

size_t StableText::Pattern::fieldsLeftOut() const {
  size_t count = 0;
  for (const auto& [k, fields] : varying)
    count += fields.empty() ? fieldsOf(lines[k]).size() : fields.size();
  return count;
}

void StableText::learn(std::string text) {
  if (!samples_.empty() && !differenceOf(text)) return;
  constexpr size_t kMostSamples = 4;
  // The second is the one with other clocks.
  if (samples_.size() == kMostSamples) samples_.erase(samples_.begin() + 2);
  samples_.push_back(std::move(text));
  const auto hasOtherLength = [&](const std::string& sample) {
    return std::ranges::count(sample, '\n') != std::ranges::count(samples_.front(), '\n');
  };
  const Pattern earlier = std::exchange(pattern_, {});  // Its lines may no longer be read.
  for (const auto& [kind, ends] : earlier.uncounted) pattern_.uncounted.try_emplace(kind);
  if (!earlier.uncounted.empty() || std::ranges::any_of(samples_, hasOtherLength)) {
    for (const std::string& kind : kindsOfVaryingNumber(samples_))
      pattern_.uncounted.try_emplace(kind);
  }
  pattern_.fitEnds(samples_, earlier);
  Pattern unordered = {.uncounted = pattern_.uncounted, .isUnordered = true};
  pattern_.fit(samples_);
  if (pattern_.varying.size() >= 2) {
    unordered.fit(samples_);
    if (unordered.fieldsLeftOut() < pattern_.fieldsLeftOut()) pattern_ = std::move(unordered);
  }
  pattern_.inherit(earlier);
}

std::optional<std::string> StableText::differenceOf(const std::string& text,
                                                    double tolerance) const {
  if (text == samples_.front()) return std::nullopt;
  const Lines& ours = pattern_.lines;
  const Lines theirs = pattern_.arrange(text);
  for (size_t k = 0; k < std::min(ours.size(), theirs.size()); ++k) {
    const auto varying = pattern_.varying.find(k);
    const bool isWhole = varying == pattern_.varying.end();
    if (ours[k] == theirs[k] || (!isWhole && varying->second.empty())) continue;
    const Parts expected = fieldsOf(ours[k]);
    const Parts found = fieldsOf(theirs[k]);
    bool agrees = expected.size() == found.size() && (!isWhole || tolerance > 0);
    for (size_t field = 0; agrees && field < expected.size(); ++field) {
      agrees = (!isWhole && varying->second.contains(field)) ||
               areClose(expected[field], found[field], tolerance);
    }
    if (!agrees) return inPlaceOf(theirs[k], ours[k]);
  }
  if (ours.size() == theirs.size()) return pattern_.differenceAtEnds(text, tolerance);
  return ours.size() < theirs.size() ? "more lines" : "fewer lines";
}

bool StableText::Pattern::varies(size_t line, size_t field) const {
  const auto found = varying.find(line);
  return found != varying.end() && (found->second.empty() || found->second.contains(field));
}

/// The first line in which a number varies that is no timing.
std::optional<size_t> StableText::Pattern::firstVaryingResult() const {
  for (const auto& [k, left] : varying) {
    const Fields fields = fieldsOf(lines[k]);
    for (size_t field = 0; field < fields.size(); ++field) {
      if (varies(k, field) && hasDigit(fields[field]) && !isTiming(fields, field)) return k;
    }
  }
  return std::nullopt;
}

bool StableText::hasSubstance() const {
  const std::optional<size_t> firstResult = pattern_.firstVaryingResult();
  bool resultsVary = firstResult.has_value();
  for (const auto& [kind, ends] : pattern_.uncounted) {
    if (std::ranges::any_of(ends.leading, [](auto line) { return holdsNumber(line, isPrecise); }) ||
        std::ranges::any_of(ends.trailing, [](auto line) { return holdsNumber(line, hasDigit); }))
      return true;
    std::string example = kind;
    std::ranges::replace(example, '*', '0');
    resultsVary = resultsVary || holdsNumber(example, hasDigit);
  }

  const bool isSteady = pattern_.varying.empty() && pattern_.uncounted.empty();
  constexpr size_t kLongestBanner = 2000;
  size_t steadyBytes = 0;
  for (size_t k = 0; k < pattern_.lines.size(); ++k) {
    const Fields fields = fieldsOf(pattern_.lines[k]);
    const bool isWhole = !pattern_.varying.contains(k);
    steadyBytes += isWhole ? pattern_.lines[k].size() : 0;
    // A round number before or beside a result that varies is likely a setting or a count.
    const bool anyNumberCounts =
        !firstResult || (isWhole && k > *firstResult && !pattern_.isUnordered);
    for (size_t field = 0; field < fields.size(); ++field) {
      const std::string_view text = fields[field];
      if (pattern_.varies(k, field)) continue;
      if (isSteady || isVerdict(text)) return true;
      if ((anyNumberCounts ? hasDigit(text) : isPrecise(text)) && !isTiming(fields, field) &&
          isQuantity(fields, field))
        return true;
    }
  }
  return !resultsVary && steadyBytes > kLongestBanner;
}

std::vector<std::string> StableText::leftOut() const {
  std::vector<std::string> parts;
  if (pattern_.isUnordered) parts.emplace_back("the order of the lines");
  for (const auto& [kind, ends] : pattern_.uncounted) {
    parts.push_back(fmt::format("lines like `{}`", excerptOf(kind)));
    if (!ends.leading.empty() || !ends.trailing.empty()) {
      parts.back() += fmt::format(", but for the first {} and the last {}", ends.leading.size(),
                                  ends.trailing.size());
    }
  }
  std::set<std::string> kinds;
  for (const auto& [k, varying] : pattern_.varying) {
    const std::string_view line = pattern_.lines[k];
    if (!kinds.insert(kindOf(line)).second) continue;
    std::string shown(line);
    const Parts fields = fieldsOf(line);
    for (auto field = varying.rbegin(); field != varying.rend(); ++field)
      shown.replace(fields[*field].data() - line.data(), fields[*field].size(), "*");
    parts.push_back(
        fmt::format("{} `{}`", varying.empty() ? "the line" : "* in", excerptOf(squeezed(shown))));
  }
  return parts;
}

}  // namespace tunectl::client
