#include "client/analysis/accelerator.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <map>
#include <sstream>

#include "base/error.h"

namespace tunectl::client {
namespace {

using Units = std::map<std::string, double>;

[[noreturn]] void refuse(const std::string& cause) {
  throw InputError("--accelerator: " + cause,
                   "write it as in memory=64K,bandwidth=16GB/s,latency=2us,speed=8x; a speed "
                   "without x is in operations a second, as in speed=500G");
}

Units prefixed(double base, const std::vector<std::string>& suffixes) {
  Units units;
  for (const auto& [prefix, power] :
       {std::pair{"", 0}, {"k", 1}, {"K", 1}, {"M", 2}, {"G", 3}, {"T", 4}}) {
    for (const std::string& suffix : suffixes) units[prefix + suffix] = std::pow(base, power);
  }
  return units;
}

class Fields {
 public:
  explicit Fields(const std::string& text) {
    std::istringstream list(text);
    for (std::string field; std::getline(list >> std::ws, field, ',');) {
      const size_t equals = field.find('=');
      if (equals == std::string::npos) refuse(fmt::format("'{}' is not NAME=VALUE", field));
      if (!values_.emplace(field.substr(0, equals), field.substr(equals + 1)).second)
        refuse(fmt::format("{} is given twice", field.substr(0, equals)));
    }
  }

  bool endsIn(const std::string& name, char last) const {
    return values_.contains(name) && values_.at(name).ends_with(last);
  }

  double take(const std::string& name, const Units& units, double least, double most) {
    const auto field = values_.extract(name);
    if (!field) refuse(fmt::format("the {} is missing", name));
    const std::string& text = field.mapped();
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || !units.contains(end))
      refuse(fmt::format("{}={} is not a number with a known unit", name, text));
    value *= units.at(end);
    if (!(value >= least && value <= most))
      refuse(fmt::format("{}={} is not between {:g} and {:g}", name, text, least, most));
    return value;
  }

  void requireNoneLeft() const {
    if (!values_.empty()) refuse(fmt::format("there is no field '{}'", values_.begin()->first));
  }

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace

v1::Accelerator parseAccelerator(const std::string& text) {
  constexpr double kHuge = 1e21;
  Fields fields(text);
  v1::Accelerator accelerator;
  accelerator.set_memory_bytes(
      std::llround(fields.take("memory", prefixed(1024, {"", "B", "iB"}), 1, std::pow(1024, 4))));
  accelerator.set_bytes_per_second(fields.take("bandwidth", prefixed(1000, {"", "B/s"}), 1, kHuge));
  accelerator.set_latency_seconds(fields.take(
      "latency", {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}}, 0, 3600));
  if (fields.endsIn("speed", 'x')) {
    accelerator.set_speedup(fields.take("speed", {{"x", 1}}, 1e-3, 1e9));
  } else {
    accelerator.set_operations_per_second(
        fields.take("speed", prefixed(1000, {"", "op/s", "flop/s"}), 1e3, kHuge));
  }
  fields.requireNoneLeft();
  return accelerator;
}

}  // namespace tunectl::client
