#pragma once

#include <optional>

#include "proto/roofline.h"
#include "report/json.h"
#include "report/readings.h"

namespace tunectl {

/// A kernel's forms on a machine's roofline.
struct Roofline {
  struct Form {
    std::string name;
    v1::Demands::Order order;
    std::optional<double> seconds;  ///< Measured.
  };

  v1::Roof roof;
  v1::Demands demands;
  std::vector<Form> forms;  ///< The original, and then the best if it is another.

  Ceiling limitOf(const v1::Demands::Order& order) const {
    return bindingCeiling(roof, demands, order);
  }
  Ceiling limit() const { return limitOf(demands.least()); }
};

/// With the times of the job's result, if it has one. `bestOrder` may be null.
Roofline rooflineOf(const v1::Roof& roof, const v1::Demands& demands, const v1::Job& job,
                    const v1::Demands::Order* bestOrder);
/// From what its worker found, if anything.
std::optional<Roofline> rooflineOf(const v1::Job& job);

/// "arithmetic", "loads from L2", "a dependence chain".
std::string describe(const Ceiling& ceiling, const v1::Roof& roof);

/// What binds each form, and how much is left to gain.
void addVerdicts(Rows& rows, const Roofline& roofline);
/// The time of each ceiling, for any order and for each form.
std::string ceilingsTable(const Roofline& roofline);
Json rooflineJson(const Roofline& roofline);

}  // namespace tunectl
