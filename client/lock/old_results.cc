#include "client/lock/old_results.h"

#include <algorithm>

#include "proto/edition.h"
#include "proto/refusal.h"

namespace tunectl::client {
namespace {

constexpr const char* kAbandoned = "its recipe, from an earlier release, no longer applies: ";

}  // namespace

bool isOutdated(const v1::SpliceRequest::Function& function) {
  return function.has_code() && function.code().edition() < kEdition;
}

void renew(StoredResults& results, KernelFile& file) {
  for (size_t k = 0; k < results.functions.size(); ++k) {
    v1::SpliceRequest::Function& function = results.functions[k];
    if (!isOutdated(function)) continue;
    const auto kernel = std::ranges::find(file.kernels(), function.name(),
                                          [](const auto& one) { return one.spec().function(); });
    if (kernel == file.kernels().end()) throw InternalError("a result has no kernel");
    try {
      file.engine().open(kernel->spec(), function.machine(), 0);
      *function.mutable_code() = file.engine().lower(function.recipe()).code();
    } catch (const Refusal& refusal) {
      if (!refusal.failure().bad_input()) throw;
      abandon(results.jobs[k], refusal);
      function.clear_code();
    }
  }
}

// The engine makes the C again as it splices, and its answer is cached. So it is asked first.
std::string spliceRenewed(StoredResults& results, KernelFile& file) {
  try {
    return file.splice(results.functions);
  } catch (const Refusal&) {
    if (std::ranges::none_of(results.functions, [](const auto& one) { return isOutdated(one); }))
      throw;
    renew(results, file);
    return file.splice(results.functions);
  }
}

void preferOriginal(v1::Job& job, std::string why) {
  v1::Result& result = *job.mutable_result();
  result.set_trial(0);
  result.clear_recipe();
  result.clear_verdicts();
  result.clear_checks();
  *result.mutable_best() = result.baseline();
  if (!google::protobuf::internal::IsStructurallyValidUTF8(why))
    std::ranges::replace_if(why, [](unsigned char c) { return c >= 0x80; }, '?');
  result.set_why_original(why);
}

void abandon(v1::Job& job, const std::exception& refusal) {
  preferOriginal(job, kAbandoned + reasonIn(refusal.what()));
}

bool isAbandoned(const v1::Job& job) { return job.result().why_original().starts_with(kAbandoned); }

std::string reasonIn(const std::string& error) {
  std::string reason = error.substr(0, error.find('\n'));
  if (const size_t at = reason.find("error: "); at != std::string::npos) reason.erase(at, 7);
  if (reason.starts_with("tunectl: ")) reason.erase(0, 9);
  return reason;
}

}  // namespace tunectl::client
