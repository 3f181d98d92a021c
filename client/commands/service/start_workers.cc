#include <fmt/core.h>

#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"
#include "base/quantities.h"
#include "client/commands.h"
#include "client/connection.h"
#include "client/output.h"
#include "client/slurm_script.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

/// The job also inherits the environment, and so whatever is set there in place of these flags.
std::vector<std::string> workerCommand(const Arguments& arguments, const Endpoint& endpoint) {
  std::vector<std::string> words = {siblingProgram("tune-worker"), "--server", endpoint.address,
                                    "--idle-exit", arguments.idle};
  for (const auto& [flag, file] :
       {std::pair("--ca", endpoint.caFile), {"--token-file", endpoint.tokenFile}}) {
    if (!file.empty()) words.insert(words.end(), {flag, std::filesystem::absolute(file)});
  }
  for (const std::string& compiler : arguments.compilers)
    words.insert(words.end(), {"--allow-cc", compiler});
  for (const std::string& folder : arguments.readable)
    words.insert(words.end(), {"--readable", std::filesystem::absolute(folder)});
  if (arguments.workerMebibytes > 0)
    words.insert(words.end(), {"--memory", std::to_string(arguments.workerMebibytes)});
  if (arguments.unconfined) words.emplace_back("--unconfined");
  return words;
}

/// Returns Slurm's number for the job.
std::string queue(const std::vector<std::string>& command) {
  const ProgramResult result = runProgram({.arguments = command});
  if (!result.status.succeeded()) {
    throw SystemError(
        fmt::format("sbatch {}:\n{}", result.status.describe(),
                    result.errors.substr(0, result.errors.find_last_not_of('\n') + 1)));
  }
  return result.output.substr(0, result.output.find_first_of(";\n"));  // "NUMBER[;CLUSTER]"
}

}  // namespace

Exit startWorkers(const Arguments& arguments) {
  parseDuration("--idle", arguments.idle);
  const Endpoint endpoint = {namedServer(arguments), arguments.caFile, arguments.tokenFile};
  if (endpoint.address.empty()) {
    throw InputError("workers need a server that their nodes can reach",
                     "name one with --server, or tune on one node with `srun tunectl submit FILE`");
  }
  checkWorkerAccess(endpoint);  // Now, and not after hours in the queue.

  const TemporaryFolder folder;
  std::vector<std::string> command = {"sbatch", "--parsable"};
  if (arguments.kernel.target == "cuda") command.emplace_back("--gres=gpu:1");
  command.insert(command.end(), arguments.passedOn.begin(), arguments.passedOn.end());
  command.push_back(folder.write("tune-worker.sbatch", kSlurmScript));
  for (const std::string& word : workerCommand(arguments, endpoint)) command.push_back(word);

  std::vector<std::string> queued;
  while (std::ssize(queued) < arguments.slurmJobs) {
    queued.push_back(queue(command));
    printLine("queued Slurm job " + queued.back());
  }
  if (arguments.json) {
    printJson({{"slurm_jobs", queued}});
  } else {
    printResult(fmt::format("Queued {}; each leaves after {} without a job\n",
                            countOf(arguments.slurmJobs, "worker"), arguments.idle));
  }
  return Exit::Done;
}

}  // namespace tunectl::client
