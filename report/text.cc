#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>

#include "base/error.h"

namespace tunectl {
namespace {

std::string threeDigits(double value, const char* unit) {
  const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace

std::string formatSeconds(double seconds) {
  if (seconds == 0) return "0 s";
  for (const char* unit : {"s", "ms", "us"}) {
    if (seconds >= 0.9995) return threeDigits(seconds, unit);
    seconds *= 1000;
  }
  return threeDigits(seconds, "ns");
}

std::string formatQuantity(double value, const std::string& unit) {
  static constexpr std::array kPrefixes = {"p", "n", "u", "m", "", "k", "M", "G", "T"};
  size_t prefix = 4;
  for (; value >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) value /= 1000;
  for (; value > 0 && value < 0.9995 && prefix > 0; --prefix) value *= 1000;
  std::string text = threeDigits(value, (kPrefixes[prefix] + unit).c_str());
  return text.erase(text.find_last_not_of(' ') + 1);
}

std::string formatDuration(double seconds) {
  const int64_t whole = std::llround(std::max(0.0, seconds));
  if (whole < 120) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {} s", whole / 60, whole % 60);
  return fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::string formatBytes(double bytes) {
  if (bytes < 1024) return fmt::format("{:.0f} B", bytes);
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    bytes /= 1024;
    if (bytes < 1024) return threeDigits(bytes, unit);
  }
  return threeDigits(bytes / 1024, "TiB");
}

std::string countOf(int64_t count, const std::string& noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string spaced(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string formatSizes(const google::protobuf::RepeatedPtrField<v1::Size>& sizes,
                        bool withOrigins) {
  std::vector<std::string> parts;
  for (int i = 0; i < sizes.size(); ++i) {
    parts.push_back(fmt::format("{}={}", sizes[i].name(), sizes[i].value()));
    const bool lastOfOrigin = i + 1 == sizes.size() || sizes[i + 1].origin() != sizes[i].origin();
    if (withOrigins && lastOfOrigin) parts.back() += fmt::format(" ({})", sizes[i].origin());
  }
  return parts.empty() ? "no sizes" : fmt::to_string(fmt::join(parts, ", "));
}

std::string formatTable(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += i + 1 < row.size() ? fmt::format("{:<{}}  ", row[i], widths[i]) : row[i];
    }
    text += '\n';
  }
  return text;
}

}  // namespace tunectl
