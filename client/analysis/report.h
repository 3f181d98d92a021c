#pragma once

#include "proto/analysis.pb.h"
#include "report/roofline.h"

namespace tunectl::client {

/// All that `analyze` has found out about one function.
struct KernelReport {
  v1::KernelSpec spec;
  v1::Machine machine;
  v1::Analysis analysis;
  std::optional<Roofline> roofline;
  v1::Job job;  ///< Holds its stored best; empty where there is none.
};

std::string reportText(const KernelReport& report);
Json reportJson(const KernelReport& report);

}  // namespace tunectl::client
