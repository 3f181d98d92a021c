#include "client/lookup.h"

#include <algorithm>

#include "client/kernel_file.h"
#include "proto/records.h"

namespace tunectl::client {
namespace {

std::string variantButForSizes(v1::KernelKey key) {
  key.clear_sizes();
  return variantOf(key);
}

bool hasSize(const v1::KernelKey& key, const v1::Size& wanted) {
  return std::ranges::any_of(key.sizes(), [&](const v1::Size& size) {
    return size.name() == wanted.name() && size.value() == wanted.value();
  });
}

}  // namespace

std::optional<v1::Job> chooseResult(const std::vector<v1::Job>& stored, const v1::KernelKey& wanted,
                                    const std::vector<v1::Size>& givenSizes,
                                    const std::string& machineClass) {
  std::vector<v1::Job> fitting;
  for (const v1::Job& job : stored) {
    if (job.machine().machine_class() != machineClass) continue;
    if (variantOf(job.key()) == variantOf(wanted)) return job;
    const auto isStored = [&](const v1::Size& size) { return hasSize(job.key(), size); };
    if (variantButForSizes(job.key()) == variantButForSizes(wanted) &&
        std::ranges::all_of(givenSizes, isStored)) {
      fitting.push_back(job);
    }
  }
  return fitting.size() == 1 ? std::optional(fitting.front()) : std::nullopt;
}

v1::SpliceRequest::Function storedFunction(const v1::Job& job, const v1::StoredCode& stored) {
  v1::SpliceRequest::Function function = tunedFunction(
      job.key().function(), stored.code(), job.result().recipe(), job.options().command());
  if (!stored.has_code()) function.clear_code();
  return function;
}

}  // namespace tunectl::client
