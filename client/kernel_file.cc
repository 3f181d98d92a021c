#include "client/kernel_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "compiler/splice/marks.h"
#include "meter/machine.h"

namespace tunectl::client {

KernelFile::KernelFile(const Arguments& arguments, Ambiguity ambiguity)
    : writesXfor_(arguments.format == "xfor"),
      keepsLines_(arguments.keepsLines),
      request_(inspectRequest(arguments.file, arguments.kernel)) {
  if (ambiguity == Ambiguity::TakeAll) {
    request_.set_every_function(true);
    reading_ = cache_.emplace(request_).recall().value_or(v1::Reading());
  }
  if (!reading_.has_inspected()) {
    *reading_.mutable_inspected() = engine_.emplace().inspect(request_);
    if (cache_) cache_->remember(reading_);
  }
  const v1::InspectReply& reply = reading_.inspected();
  kernels_.assign(reply.kernels().begin(), reply.kernels().end());
  compiler_.assign(reply.compiler().begin(), reply.compiler().end());
}

EngineChild& KernelFile::engine() {
  if (engine_) return *engine_;
  const v1::InspectReply fresh = engine_.emplace().inspect(request_);
  const auto meaningOf = [](const v1::InspectedKernel& kernel) { return kernel.meaning(); };
  if (fresh.file_text() != reading_.inspected().file_text() ||
      !std::ranges::equal(fresh.kernels(), kernels_, {}, meaningOf, meaningOf)) {
    throw SystemError(request_.path() + " changed while it was being read");
  }
  return *engine_;
}

void KernelFile::printNotes() const {
  std::set<std::string> printed;
  for (const v1::InspectedKernel& kernel : kernels_) {
    for (const std::string& note : kernel.notes()) {
      if (printed.insert(note).second) printLine(note);
    }
  }
}

EngineChild& KernelFile::opened() {
  if (kernels_.size() > 1) {
    throw InputError("a recipe is for one function", "run the command once for each --function");
  }
  engine().open(kernels_.front().spec(), meter::describeMachine(), 0);
  return engine();
}

v1::LowerReply KernelFile::lower(const std::string& recipe) { return opened().lower(recipe); }

std::string KernelFile::print(const std::string& stage, const std::string& recipe) {
  return opened().print(stage, recipe);
}

std::string KernelFile::splice(const std::vector<v1::SpliceRequest::Function>& functions) {
  v1::SpliceRequest request;
  request.mutable_functions()->Add(functions.begin(), functions.end());
  request.set_as_xfor(writesXfor_);
  request.set_keeps_lines(keepsLines_);
  if (const std::string key = sha256(request.SerializeAsString()); key != reading_.splice_key()) {
    reading_.set_spliced(engine().splice(request));
    reading_.set_splice_key(key);
    if (cache_) cache_->remember(reading_);
  }
  const std::set<std::string> kept = splice::tunedFunctionsIn(reading_.spliced());
  for (const std::string& function : splice::tunedFunctionsIn(reading_.inspected().file_text())) {
    if (kept.contains(function) ||
        std::ranges::count(functions, function, &v1::SpliceRequest::Function::name) > 0)
      continue;
    printWarning(
        fmt::format("{} has changed since it was tuned, or tunectl has, so its tuning in {} "
                    "is left out",
                    function, request_.path()));
  }
  return reading_.spliced();
}

v1::SpliceRequest::Function tunedFunction(const std::string& name, const v1::TunedCode& code,
                                          const std::string& recipe, const std::string& command) {
  v1::SpliceRequest::Function function;
  function.set_name(name);
  *function.mutable_code() = code;
  function.set_recipe(recipe);
  function.set_command(command);
  return function;
}

}  // namespace tunectl::client
