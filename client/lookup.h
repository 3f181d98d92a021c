#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "client/connection.h"
#include "client/kernel_file.h"
#include "proto/service.pb.h"

namespace tunectl::client {

/// Commands exit 3.
class NoResult : public std::runtime_error {
 public:
  NoResult(const std::string& cause, const std::string& remedy)
      : std::runtime_error(render({.cause = cause, .remedy = remedy})) {}
};

/// A job and its code for each function, or for each of a function's forms.
struct StoredResults {
  std::vector<v1::Job> jobs;
  std::vector<v1::SpliceRequest::Function> functions;
  std::vector<std::string> notes;  ///< What the user should know of the choice.
};

/// Throws NoResult, which lists what is stored, where no function has one or a named one has none.
StoredResults findResults(const Arguments& arguments, const KernelFile& file,
                          Connection& connection);

/// `--machine`, or else this machine's.
std::string wantedClass(const Arguments& arguments);

/// Those that answer for a kernel, as `--nearest` and `--dispatch` say. They have no code yet.
StoredResults selectResults(const Arguments& arguments, const std::vector<v1::Job>& stored,
                            const v1::KernelKey& wanted, const std::string& machineClass);

/// The stored result that answers for a kernel: the one with exactly its key, or else the only one
/// that differs in nothing but sizes that the user did not give.
std::optional<v1::Job> chooseResult(const std::vector<v1::Job>& stored, const v1::KernelKey& wanted,
                                    const std::vector<v1::Size>& givenSizes,
                                    const std::string& machineClass);

/// Unless one is named, either space's result will do: the faster, or the one that can be xfors.
std::optional<v1::Job> chooseAmongSpaces(const Arguments& arguments,
                                         const std::vector<v1::Job>& stored, v1::KernelKey wanted,
                                         const std::string& machineClass);

/// A done job's code, ready to splice. Where the original is its answer, this restores that.
v1::SpliceRequest::Function storedFunction(const v1::Job& job, const v1::StoredCode& stored);

}  // namespace tunectl::client
