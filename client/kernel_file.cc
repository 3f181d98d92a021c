#include "client/kernel_file.h"

#include <set>

#include "base/error.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "meter/machine.h"

namespace tunectl::client {

KernelFile::KernelFile(const Arguments& arguments, Ambiguity ambiguity)
    : writesXfor_(arguments.format == "xfor") {
  v1::InspectRequest request = inspectRequest(arguments.file, arguments.kernel);
  request.set_every_function(ambiguity == Ambiguity::TakeAll);
  const v1::InspectReply reply = engine_.inspect(request);
  kernels_.assign(reply.kernels().begin(), reply.kernels().end());
  compiler_.assign(reply.compiler().begin(), reply.compiler().end());
  if (arguments.inPlace && !kernels_.front().spec().source().xfor_text().empty()) {
    throw InputError("--in-place would lose the xfor loops as you wrote them",
                     "name another file with -o");
  }
}

void KernelFile::printNotes() const {
  std::set<std::string> printed;
  for (const v1::InspectedKernel& kernel : kernels_) {
    for (const std::string& note : kernel.notes()) {
      if (printed.insert(note).second) printLine(note);
    }
  }
}

v1::LowerReply KernelFile::lower(const std::string& recipe) {
  if (kernels_.size() > 1) {
    throw InputError("a recipe is for one function", "run the command once for each --function");
  }
  engine_.open(kernels_.front().spec(), meter::describeMachine(), 0);
  return engine_.lower(recipe);
}

std::string KernelFile::splice(const std::vector<v1::SpliceRequest::Function>& functions) {
  v1::SpliceRequest request;
  request.mutable_functions()->Add(functions.begin(), functions.end());
  request.set_as_xfor(writesXfor_);
  return engine_.splice(request);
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
