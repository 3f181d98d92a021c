#pragma once

#include <optional>
#include <string>
#include <vector>

#include "proto/engine.pb.h"
#include "proto/service.pb.h"

namespace tunectl::client {

/// The stored result that answers for a kernel: the one with exactly its key, or else the only one
/// that differs in nothing but sizes that the user did not give.
std::optional<v1::Job> chooseResult(const std::vector<v1::Job>& stored, const v1::KernelKey& wanted,
                                    const std::vector<v1::Size>& givenSizes,
                                    const std::string& machineClass);

/// A done job's code, ready to splice. Where the original is its answer, this restores that.
v1::SpliceRequest::Function storedFunction(const v1::Job& job, const v1::StoredCode& stored);

}  // namespace tunectl::client
