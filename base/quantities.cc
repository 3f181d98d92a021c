#include "base/quantities.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <map>

#include "base/error.h"

namespace tunectl {

double parseDuration(const std::string& flag, const std::string& text) {
  static const std::map<std::string, double> units = {
      {"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const auto unit = units.find(end);
  if (error != std::errc() || unit == units.end() || !std::isfinite(value) || value <= 0) {
    throw InputError(fmt::format("{} {}: expected a time above zero", flag, text),
                     "write it as in 20s, 5m or 1h");
  }
  return value * unit->second;
}

}  // namespace tunectl
