#include "proto/roofline.h"

#include <algorithm>

namespace tunectl {
namespace {

const v1::Roof::Rates& ratesOf(const v1::Roof& roof, const std::string& type) {
  const auto found = std::ranges::find(roof.rates(), type, &v1::Roof::Rates::type);
  return found == roof.rates().end() ? v1::Roof::Rates::default_instance() : *found;
}

double secondsFor(double amount, double rate) { return rate > 0 ? amount / rate : 0; }

/// Both floating-point types share their units, while integers may have others.
double arithmeticSeconds(const v1::Roof& roof, const v1::Demands& demands) {
  double multiplying = 0;
  double stepping = 0;
  double dividing = 0;
  double integers = 0;
  for (const v1::Demands::Arithmetic& work : demands.arithmetic()) {
    const v1::Roof::Rates& rates = ratesOf(roof, work.type());
    (work.type() == "integer" ? integers : stepping) += secondsFor(work.steps(), rates.steps());
    multiplying += secondsFor(work.multiplies(), rates.multiplies());
    dividing += secondsFor(work.divisions(), rates.divisions());
  }
  return std::max({multiplying, stepping, dividing, integers});
}

}  // namespace

std::vector<Ceiling> ceilingsOf(const v1::Roof& roof, const v1::Demands& demands,
                                const v1::Demands::Order& order) {
  std::vector<Ceiling> ceilings = {
      {.kind = Ceiling::Kind::Arithmetic, .seconds = arithmeticSeconds(roof, demands)}};
  for (int i = 0; i < std::min(order.bytes_size(), roof.bytes_per_second_size()); ++i) {
    ceilings.push_back(
        {Ceiling::Kind::Memory, i + 1, secondsFor(order.bytes(i), roof.bytes_per_second(i))});
  }
  ceilings.push_back(
      {.kind = Ceiling::Kind::Chain,
       .seconds = order.chain() * ratesOf(roof, order.chain_type()).latency_seconds()});
  return ceilings;
}

Ceiling bindingCeiling(const v1::Roof& roof, const v1::Demands& demands,
                       const v1::Demands::Order& order) {
  return std::ranges::max(ceilingsOf(roof, demands, order), {}, &Ceiling::seconds);
}

}  // namespace tunectl
