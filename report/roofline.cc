#include "report/roofline.h"

#include <fmt/core.h>

#include "proto/records.h"
#include "report/text.h"

namespace tunectl {
namespace {

/// What the roof's own noise can explain.
constexpr double kNoise = 1.1;

/// Nothing where the last form has no time, or has one that the counts cannot account for.
std::optional<double> gainLeft(const Roofline& roofline) {
  const std::optional<double> seconds = roofline.forms.back().seconds;
  const double least = roofline.limit().seconds;
  if (!seconds || least == 0 || *seconds * kNoise < least) return std::nullopt;
  return std::max(1.0, *seconds / least);
}

std::string describeForm(const Roofline& roofline, const Roofline::Form& form) {
  const Ceiling limit = roofline.limitOf(form.order);
  if (limit.seconds == 0) return fmt::format("the {} meets no ceiling", form.name);
  const std::string bound =
      fmt::format("the {} is bound by {}", form.name, describe(limit, roofline.roof));
  if (!form.seconds) {
    return fmt::format("{}, to an estimated {} or more", bound, formatSeconds(limit.seconds));
  }
  return fmt::format("{}, and runs at {:.0f}% of that estimated ceiling", bound,
                     100 * limit.seconds / *form.seconds);
}

std::string describeRoom(const Roofline& roofline) {
  const Ceiling limit = roofline.limit();
  const std::string least =
      fmt::format("no order takes under {}, for {}", formatSeconds(limit.seconds),
                  describe(limit, roofline.roof));
  if (!roofline.forms.back().seconds) return least;
  const std::optional<double> gain = gainLeft(roofline);
  if (!gain) return "the call does less than its loops' bounds say, so its limit is unknown";
  return fmt::format("{}: at most {:.2f} times is left to gain", least, *gain);
}

const char* kindOf(const Ceiling& ceiling) {
  switch (ceiling.kind) {
    case Ceiling::Kind::Arithmetic: return "arithmetic";
    case Ceiling::Kind::Memory: return "memory";
    case Ceiling::Kind::Chain: break;
  }
  return "chain";
}

Json orderJson(const Roofline& roofline, const v1::Demands::Order& order) {
  const Ceiling limit = roofline.limitOf(order);
  Json object = {{"bound_by", kindOf(limit)}, {"limit_seconds", limit.seconds}};
  if (limit.kind == Ceiling::Kind::Memory) object["cache"] = limit.cache;
  object["bytes"] = order.bytes();
  for (const Ceiling& ceiling : ceilingsOf(roofline.roof, roofline.demands, order)) {
    Json& entry = object["ceiling_seconds"][kindOf(ceiling)];
    (ceiling.kind == Ceiling::Kind::Memory ? entry.emplace_back() : entry) = ceiling.seconds;
  }
  return object;
}

}  // namespace

Roofline rooflineOf(const v1::Roof& roof, const v1::Demands& demands, const v1::Job& job,
                    const v1::Demands::Order* bestOrder) {
  Roofline roofline{roof, demands, {{"original", demands.written()}}};
  if (!job.has_result()) return roofline;
  roofline.forms[0].seconds = job.result().baseline().seconds();
  if (isTuned(job.result())) {
    roofline.forms.push_back({"best", bestOrder != nullptr ? *bestOrder : demands.least(),
                              job.result().best().seconds()});
  }
  return roofline;
}

std::optional<Roofline> rooflineOf(const v1::Job& job) {
  if (!job.has_roof() || !job.has_result()) return std::nullopt;
  return rooflineOf(job.roof(), job.demands(), job,
                    job.result().has_order() ? &job.result().order() : nullptr);
}

std::string describe(const Ceiling& ceiling, const v1::Roof& roof) {
  if (ceiling.kind == Ceiling::Kind::Arithmetic) return "arithmetic";
  if (ceiling.kind == Ceiling::Kind::Chain) return "a dependence chain";
  if (ceiling.cache == roof.bytes_per_second_size()) return "loads from memory";
  return fmt::format("loads from L{}", ceiling.cache + 1);
}

void addVerdicts(Rows& rows, const Roofline& roofline) {
  for (const Roofline::Form& form : roofline.forms)
    rows.push_back(
        {&form == roofline.forms.data() ? "  roofline" : "", describeForm(roofline, form)});
  if (roofline.limit().seconds > 0) rows.push_back({"", describeRoom(roofline)});
}

std::string ceilingsTable(const Roofline& roofline) {
  const v1::Roof& roof = roofline.roof;
  Rows rows = {{"  ceiling", "measured rate", "any order"}};
  for (const Ceiling& ceiling : ceilingsOf(roof, roofline.demands, roofline.demands.least())) {
    std::string rate = "-";
    if (ceiling.kind == Ceiling::Kind::Memory) {
      rate = formatQuantity(roof.bytes_per_second(ceiling.cache - 1), "B/s");
    } else if (ceiling.kind == Ceiling::Kind::Arithmetic && ceiling.seconds > 0) {
      rate = formatQuantity(roofline.demands.operations() / ceiling.seconds, "op/s");
    }
    rows.push_back({"  " + describe(ceiling, roof), rate, formatSeconds(ceiling.seconds)});
  }
  std::vector<std::string> measured = {"  measured time", "", ""};
  for (const Roofline::Form& form : roofline.forms) {
    rows[0].push_back(form.name + ", estimated");
    size_t row = 0;
    for (const Ceiling& ceiling : ceilingsOf(roof, roofline.demands, form.order))
      rows[++row].push_back(formatSeconds(ceiling.seconds));
    if (form.seconds) measured.push_back(formatSeconds(*form.seconds));
  }
  if (roofline.forms[0].seconds) rows.push_back(measured);
  return formatTable(rows);
}

Json rooflineJson(const Roofline& roofline) {
  Json roof = {{"threads", roofline.roof.threads()},
               {"bytes_per_second", roofline.roof.bytes_per_second()}};
  for (const v1::Roof::Rates& rates : roofline.roof.rates()) {
    Json& entry = roof[rates.type()] = {{"steps_per_second", rates.steps()},
                                        {"latency_seconds", rates.latency_seconds()}};
    if (rates.multiplies() > 0) entry["multiplies_per_second"] = rates.multiplies();
    if (rates.divisions() > 0) entry["divisions_per_second"] = rates.divisions();
  }
  const std::optional<double> gain = gainLeft(roofline);
  Json object = {{"roof", roof},
                 {"operations", roofline.demands.operations()},
                 {"any_order", orderJson(roofline, roofline.demands.least())},
                 {"gain_left", gain ? Json(*gain) : Json()}};
  for (const Roofline::Form& form : roofline.forms) {
    object[form.name] = {{"seconds", form.seconds ? Json(*form.seconds) : Json()},
                         {"estimate", orderJson(roofline, form.order)}};
  }
  return object;
}

}  // namespace tunectl
