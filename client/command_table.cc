#include "client/command_table.h"

#include <CLI/CLI.hpp>

#include "base/error.h"
#include "client/kernel_flags.h"

namespace tunectl::client {
namespace {

constexpr int kMaxCandidates = 100'000;
constexpr int kMaxTrials = 1'000'000;
constexpr int kMaxThreads = 4096;

using Flags = void (*)(CLI::App&, Arguments&);

CLI::Validator between(int low, int high) { return CLI::Range(low, high).description(""); }

template <typename Value>
void repeatable(CLI::App& app, const std::string& name, std::vector<Value>& values,
                const std::string& valueName, const std::string& help) {
  app.add_option(name, values, help)
      ->type_name(valueName)
      ->allow_extra_args(false)
      ->group("Kernel");
}

void file(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.file, "A source file")->required()->type_name("");
}

void fileOrJob(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE|JOB", arguments.file, "A source file, or a job's number")
      ->required()
      ->type_name("");
}

void job(CLI::App& app, Arguments& arguments) {
  app.add_option("JOB", arguments.job, "A number from `tunectl jobs`")->required()->type_name("");
}

void functions(CLI::App& app, Arguments& arguments) {
  repeatable(app, "--function", arguments.kernel.functions, "NAME", "A function to work on");
}

void preprocessor(CLI::App& app, Arguments& arguments) {
  KernelFlags& flags = arguments.kernel;
  repeatable(app, "-I", flags.includeDirectories, "DIR", "Look for headers here");
  repeatable(app, "-D", flags.definitions, "NAME[=VALUE]", "Define a macro");
  app.add_option("-p", flags.compileCommands, "Take flags from DIR/compile_commands.json")
      ->type_name("DIR")
      ->group("Kernel");
}

template <typename Value>
CLI::Option* once(CLI::App& app, const std::string& name, Value& value,
                  const std::string& valueName, const std::string& help) {
  return app.add_option(name, value, help)->type_name(valueName)->group("Kernel");
}

void liberties(CLI::App& app, Arguments& arguments) {
  KernelFlags& flags = arguments.kernel;
  once(app, "--threads", flags.threads, "N", "Threads that the kernel may use (default 1)")
      ->check(between(1, kMaxThreads));
  once(app, "--fp", flags.floatingPoint, "MODE",
       "strict keeps every bit (default); relaxed may reorder")
      ->check(CLI::IsMember({"strict", "relaxed"}).description(""));
  once(app, "--target", flags.target, "NAME",
       "cpu (default), or cuda to use a GPU where that is faster")
      ->check(CLI::IsMember({"cpu", "cuda"}).description(""));
}

void modes(CLI::App& app, Arguments& arguments) {
  KernelFlags& flags = arguments.kernel;
  liberties(app, arguments);
  once(app, "--space", flags.space, "NAME",
       "all, or xfor for the steps that xfor loops can express")
      ->check(CLI::IsMember({"all", "xfor"}).description(""));
  app.add_flag("--cold", flags.cold, "Each call meets data that are in no cache")->group("Kernel");
}

void kernel(CLI::App& app, Arguments& arguments) {
  KernelFlags& flags = arguments.kernel;
  functions(app, arguments);
  repeatable(app, "--line", flags.lines, "N", "Tune only the nest here; the hottest goes first");
  repeatable(app, "--size", flags.sizes, "NAME=VALUE", "A size to tune for");
  repeatable(app, "--set", flags.settings, "NAME=VALUE", "Fix any other scalar or element");
  once(app, "--init", flags.init, "[FILE:]FUNCTION", "Call this to set up the inputs");
  preprocessor(app, arguments);
  modes(app, arguments);
}

void compiler(CLI::App& app, Arguments& arguments) {
  once(app, "--cc", arguments.compiler, "COMMAND",
       "The compiler and flags that build the file (default: from -p, else cc -O3 -march=native)")
      ->each([&arguments](const std::string& command) {
        if (!command.empty()) arguments.kernel.command = compilerWords(command);
      });
}

void outputFile(CLI::App& app, Arguments& arguments) {
  app.add_option("-o,--output", arguments.output, "Write the C here")->type_name("FILE");
}

void output(CLI::App& app, Arguments& arguments) {
  outputFile(app, arguments);
  const auto refuse = [] {
    throw InputError("--in-place is only for `untune`: tuned loops would not follow your edits",
                     "write a tuned file with -o, and build that; `tunectl untune FILE --in-place` "
                     "restores a source that holds tuning");
  };
  app.add_flag_callback("--in-place", refuse)->group("");
}

void untuneFlags(CLI::App& app, Arguments& arguments) {
  outputFile(app, arguments);
  app.add_flag("--in-place", arguments.inPlace, "Write the C over FILE")->excludes("--output");
}

void format(CLI::App& app, Arguments& arguments) {
  app.add_option("--format", arguments.format, "c (default), or xfor for xfor loops")
      ->type_name("NAME")
      ->check(CLI::IsMember({"c", "xfor"}).description(""));
}

void server(CLI::App& app, Arguments& arguments) {
  app.add_option("--server", arguments.server,
                 "unix:PATH or HOST:PORT (default $TUNECTL_SERVER, else a private one)")
      ->type_name("ADDRESS")
      ->group("Server");
  app.add_option("--ca", arguments.caFile, "Its certificate (default $TUNECTL_CA)")
      ->type_name("FILE")
      ->group("Server");
  app.add_option("--token-file", arguments.tokenFile,
                 "Your token (default $TUNECTL_TOKEN, or $TUNECTL_TOKEN_FILE)")
      ->type_name("FILE")
      ->group("Server");
}

void machine(CLI::App& app, Arguments& arguments) {
  app.add_option("--machine", arguments.machineClass, "A machine class from `tunectl workers`")
      ->type_name("CLASS");
}

void objective(CLI::App& app, Arguments& arguments) {
  app.add_option("--objective", arguments.objective,
                 "Minimise time (default), energy, edp or stalls")
      ->type_name("NAME")
      ->check(CLI::IsMember({"time", "energy", "edp", "stalls"}).description(""));
}

void goal(CLI::App& app, Arguments& arguments) {
  objective(app, arguments);
  machine(app, arguments);
}

void seed(CLI::App& app, Arguments& arguments) {
  app.add_option("--seed", arguments.seed, "Seeds random choices (default 1)")->type_name("N");
}

void budget(CLI::App& app, Arguments& arguments) {
  app.add_option("--budget", arguments.budget,
                 "Time for the whole command: 20s, 5m, 1h (default 60s)")
      ->type_name("TIME");
  app.add_option("--trials", arguments.trials, "Stop after this many candidates")
      ->type_name("N")
      ->check(between(1, kMaxTrials));
  app.add_flag("--detach", arguments.detach, "Print the job's number and leave it running");
}

void submitFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--strategy", arguments.strategy, "guided (default); no-ioub or random to compare")
      ->type_name("NAME")
      ->check(CLI::IsMember({"guided", "no-ioub", "random"}).description(""));
  app.get_option("--detach")->excludes("--output");
}

void bestFlags(CLI::App& app, Arguments& arguments) {
  app.add_flag("--or-original", arguments.orOriginal,
               "On any failure, warn and write FILE as it is");
  app.add_option("--depfile", arguments.depfile, "List what the output depends on, for Make")
      ->type_name("FILE")
      ->needs("--output");
}

void lookup(CLI::App& app, Arguments& arguments) {
  app.add_flag("--nearest", arguments.nearest,
               "Accept another size, or a compatible machine class");
  app.add_flag("--dispatch", arguments.dispatch, "Take every size and class, to choose at run time")
      ->excludes("--nearest");
  app.add_option("--lock", arguments.lock, "Default: the nearest tunectl.lock above the file")
      ->type_name("FILE");
  app.add_flag("--frozen", arguments.frozen, "Use the lock alone, and fail where it is stale");
}

void lockFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.file,
                 "A source file to add; with none, all are brought up to date")
      ->type_name("");
  app.add_option("--vendor", arguments.vendor, "Also write sources that build without tunectl")
      ->type_name("DIR");
}

void launchFlags(CLI::App& app, Arguments& arguments) {
  modes(app, arguments);
  app.footer("Then come COMPILER ARGUMENT..., so write each flag above as --flag or --flag=VALUE.");
}

void exportFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("JOB", arguments.job, "A number from `tunectl jobs`")->type_name("");
  app.add_option("--format", arguments.exportFormat, "table (default), csv, json or t4")
      ->type_name("NAME")
      ->check(CLI::IsMember({"table", "csv", "json", "t4"}).description(""));
  app.add_flag("--results", arguments.results,
               "Write the job's result, or every best, for `import`")
      ->excludes("--format");
  app.add_option("-o,--output", arguments.output, "Write it here")->type_name("FILE");
}

void importFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.file, "From `tunectl export --results`")
      ->required()
      ->type_name("");
}

void candidatesFlags(CLI::App& app, Arguments& arguments) {
  CLI::Option* top = app.add_option("--top", arguments.top, "The model's N best (default 10)")
                         ->type_name("N")
                         ->check(between(1, kMaxCandidates));
  app.add_option("--sample", arguments.sample, "N drawn from the whole space")
      ->type_name("N")
      ->check(between(1, kMaxCandidates))
      ->excludes(top);
  app.add_option("--emit", arguments.emitDirectory, "Write each as a drop-in C file")
      ->type_name("DIR");
}

void applyFlags(CLI::App& app, Arguments& arguments) {
  const CLI::Option* recipe =
      app.add_option("--recipe", arguments.recipe, "Steps, as `candidates` and `show` print them");
  const CLI::Option* print =
      app.add_option("--print", arguments.stage, "Print this stage of the compiler, and no C")
          ->type_name("ir|schedule|loops")
          ->check(CLI::IsMember({"ir", "schedule", "loops"}).description(""))
          ->excludes("--output", "--format");
  app.callback([=] {
    if (recipe->empty() && print->empty()) throw CLI::RequiredError("--recipe");
  });
}

void compareFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--cc", arguments.compilers,
                 "A compiler with its flags; repeat it (default: as for submit)")
      ->type_name("COMMAND")
      ->allow_extra_args(false);
  app.add_option("--recipe", arguments.recipes,
                 "Take this recipe in place of the stored best; repeat it")
      ->allow_extra_args(false);
  app.add_option("--rounds", arguments.rounds, "Time each build N times (default 7, or for 5 s)")
      ->type_name("N")
      ->check(between(1, 1000));
}

void analyzeFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--cache-words", arguments.cacheWords, "Bound the loads of one cache of S words")
      ->type_name("S")
      ->check(CLI::Range(int64_t{1}, int64_t{1} << 40).description(""));
  app.add_option("--recipe", arguments.recipe,
                 "Describe this recipe's tiles, and simulate its order");
  app.add_flag("--simulate", arguments.simulate, "Count loads by playing the pebble game");
  app.add_option("--plot", arguments.plot, "Draw the roofline")->type_name("FILE.svg");
  app.add_option("--accelerator", arguments.accelerator,
                 "Weigh offloading, as to memory=64K,bandwidth=16GB/s,latency=2us,speed=8x")
      ->type_name("FIELDS");
}

void buildFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--lock", arguments.lock, "Default: the nearest tunectl.lock")->type_name("FILE");
  app.add_flag("--frozen", arguments.frozen, "Fail where a form in the lock cannot be used");
  app.footer("Then come -- COMMAND..., as in `tunectl build -- make -j8`.");
}

void program(CLI::App& app, Arguments& arguments) {
  CLI::Option* build =
      app.add_option("--build", arguments.build, "Compiles everything afresh, as 'make -B' does")
          ->type_name("COMMAND");
  app.add_option("--run", arguments.run, "Runs the program on a typical input")
      ->type_name("COMMAND")
      ->needs(build);
  build->needs("--run");
}

void optimizeFlags(CLI::App& app, Arguments& arguments) {
  app.get_option("--build")->required();
  app.add_option("--check", arguments.checkedFiles,
                 "Compare this file, in place of standard output; repeat it")
      ->type_name("FILE")
      ->allow_extra_args(false);
  app.add_flag("--upload-data", arguments.uploadsData,
               "Let a named server have the data of the calls that are tuned");
  app.add_option("--budget", arguments.programBudget, "Time for the whole command (default 10m)")
      ->type_name("TIME");
  app.add_option("--trials", arguments.trials, "Stop each job after this many candidates")
      ->type_name("N")
      ->check(between(1, kMaxTrials));
  app.add_option("--lock", arguments.lock, "Default: the nearest tunectl.lock, else one here")
      ->type_name("FILE");
}

void profileFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("FILE", arguments.files, "With no --build, its C files; after --, its arguments")
      ->type_name("");
  app.add_option("--cc", arguments.compiler,
                 "A compiler with its flags (default 'cc -O3 -march=native')")
      ->type_name("COMMAND");
  app.add_option("-l", arguments.libraries, "Link with this library")
      ->type_name("NAME")
      ->allow_extra_args(false);
}

void jobsFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--limit", arguments.limit, "List the N newest (default 50)")
      ->type_name("N")
      ->check(between(1, 10'000));
}

void startFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--slurm", arguments.slurmJobs, "Queue N jobs; after --, options for sbatch")
      ->type_name("N")
      ->required()
      ->check(between(1, 1000));
  app.add_option("--idle", arguments.idle, "Each leaves after so long without a job (default 5m)")
      ->type_name("TIME");
  app.add_option("--allow-cc", arguments.compilers, "As for tune-worker; repeat it")
      ->type_name("COMMAND")
      ->allow_extra_args(false);
  app.add_option("--readable", arguments.readable, "As for tune-worker; repeat it")
      ->type_name("DIR")
      ->allow_extra_args(false);
  app.add_option("--memory", arguments.workerMebibytes, "As for tune-worker")
      ->type_name("MIB")
      ->check(between(1, 1'000'000'000));
  app.add_flag("--unconfined", arguments.unconfined, "As for tune-worker");
  app.add_option("--target", arguments.kernel.target,
                 "cpu (default), or cuda to ask for a GPU each")
      ->type_name("NAME")
      ->check(CLI::IsMember({"cpu", "cuda"}).description(""));
}

void tokenName(CLI::App& app, Arguments& arguments) {
  app.add_option("NAME", arguments.tokenName, "Whose it is")->required()->type_name("");
}

void role(CLI::App& app, Arguments& arguments) {
  app.add_option("--role", arguments.role, "read, submit, worker or admin")
      ->type_name("ROLE")
      ->required()
      ->check(CLI::IsMember({"read", "submit", "worker", "admin"}).description(""));
  app.add_flag("--inherit", arguments.inherits,
               "It is for whoever last had this name, with their jobs");
}

void shareFlags(CLI::App& app, Arguments& arguments) {
  CLI::Option* user =
      app.add_option("USER", arguments.tokenName, "Their token's name; with none, list the grants")
          ->type_name("");
  CLI::Option* job = app.add_option("JOB", arguments.job, "One of your jobs")->type_name("");
  app.add_flag("--all", arguments.allJobs, "All your jobs, later ones too")
      ->needs(user)
      ->excludes(job);
  app.add_flag("--withdraw", arguments.withdraws, "End the grant")->needs(user);
}

void backupFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("-o,--output", arguments.output, "Write the copy here")
      ->type_name("FILE")
      ->required();
}

void pruneFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("--older-than", arguments.olderThan, "Of jobs that ended so long ago, as 90d")
      ->type_name("TIME")
      ->required();
}

void dashboardFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("JOB", arguments.job, "Open at this job")->type_name("");
  app.add_option("--program", arguments.program, "Open at this report of `optimize`")
      ->type_name("N")
      ->check(CLI::Validator(CLI::PositiveNumber).description(""))
      ->excludes("JOB");
  app.add_flag("--no-browser", arguments.noBrowser, "Only print the address");
}

void reportFlags(CLI::App& app, Arguments& arguments) {
  app.add_option("-o,--output", arguments.output, "Write the page here")
      ->type_name("FILE.html")
      ->required();
}

struct Entry {
  std::string name;  ///< Two words for a command within another, which comes first.
  Command command;
  std::string summary;
  std::vector<Flags> flags;
};

std::vector<Entry> commandTable() {
  return {
      {"optimize",
       optimize,
       "Make a whole program faster, with its own build and run",
       {program, optimizeFlags, objective, liberties, seed, server}},
      {"build",
       build,
       "Run any build, with its loops from tunectl.lock",
       {buildFlags, objective, liberties}},
      {"submit",
       submit,
       "Tune a file's loops",
       {file, kernel, compiler, goal, seed, output, format, server, budget, submitFlags}},
      {"best",
       best,
       "Write a file with its best stored loops",
       {fileOrJob, kernel, compiler, goal, output, format, server, bestFlags, lookup}},
      {"lock",
       lock,
       "Keep results in tunectl.lock, for builds with no server",
       {lockFlags, kernel, compiler, goal, server, lookup}},
      {"cc",
       launch,
       "Run a compiler on the best forms of its C files",
       {launchFlags, goal, server, lookup}},
      {"candidates",
       candidates,
       "List recipes as the model ranks them, measuring nothing",
       {file, kernel, compiler, candidatesFlags, seed}},
      {"apply",
       apply,
       "Rewrite a file's loops by a recipe",
       {file, kernel, compiler, output, format, applyFlags}},
      {"compare",
       compare,
       "Time the original and its best form under your compilers",
       {file, kernel, compareFlags, goal, server}},
      {"analyze",
       analyze,
       "Say how fast a kernel could be, and what holds it back",
       {file, kernel, compiler, analyzeFlags, machine, server}},
      {"profile",
       profile,
       "Run a program and rank its loop nests by time",
       {program, profileFlags, preprocessor}},
      {"xfor", xfor, "Turn xfor loops into plain C", {file, preprocessor, output}},
      {"untune", untune, "Restore a tuned file's own loops", {file, functions, untuneFlags}},
      {"jobs", jobs, "List jobs, newest first", {server, jobsFlags}},
      {"show", show, "Report on a job", {job, server}},
      {"watch", watch, "Follow a job to its end", {job, server}},
      {"cancel", cancel, "Stop a job at once", {job, server}},
      {"resume", resume, "Give a job that has ended more time", {job, budget, server}},
      {"forget", forget, "Withdraw a job's result", {job, server}},
      {"share", share, "Let another user see your jobs", {shareFlags, server}},
      {"export", exportJob, "List every trial of a job, or write results", {exportFlags, server}},
      {"import", importResults, "Take in results from another database", {importFlags, server}},
      {"workers", workers, "List the server's workers", {server}},
      {"workers start", startWorkers, "Queue workers with Slurm", {startFlags, server}},
      {"doctor", doctor, "Say what can be measured, and what adds noise", {server}},
      {"dashboard", dashboard, "Open the dashboard in a browser", {dashboardFlags, server}},
      {"report", report, "Save a job's page as one file", {job, reportFlags, server}},
      {"tokens", listTokens, "List the server's tokens", {server}},
      {"tokens add", addToken, "Make a token, and print it", {tokenName, role, server}},
      {"tokens revoke",
       revokeToken,
       "End a token's access and its jobs at once",
       {tokenName, server}},
      {"backup", backup, "Copy the database while the server runs", {backupFlags, server}},
      {"prune", prune, "Remove old trials and reports, keeping every result", {pruneFlags, server}},
  };
}

}  // namespace

void declareCommands(CLI::App& app, Arguments& arguments,
                     const std::function<void(Command, const std::string&)>& onChoice) {
  app.add_flag("--json", arguments.json)->group("");
  server(app, arguments);
  for (const Entry& entry : commandTable()) {
    const size_t space = entry.name.find(' ');
    CLI::App* parent =
        space == std::string::npos ? &app : app.get_subcommand(entry.name.substr(0, space));
    CLI::App* command =
        parent->add_subcommand(entry.name.substr(space + 1), entry.summary)->group("Commands");
    command->footer("");
    for (const Flags declare : entry.flags) declare(*command, arguments);
    command->add_flag("--json", arguments.json, "Print one JSON object");
    command->preparse_callback([=](size_t) { onChoice(entry.command, entry.name); });
  }
}

}  // namespace tunectl::client
