#include "client/lock/lock_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/language.h"
#include "base/pattern.h"
#include "client/goal.h"
#include "proto/build_command.h"
#include "proto/objective.h"
#include "proto/records.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Flags = google::protobuf::RepeatedPtrField<std::string>;
using Move = std::function<std::string(const std::string&)>;

Flags withPathsMoved(const Flags& flags, const Move& move) {
  Flags moved = flags;
  for (int k = 0; k < flags.size(); ++k) {
    for (const std::string option : {"-I", "-iquote", "-idirafter"}) {
      if (flags[k].starts_with(option)) moved[k] = option + move(flags[k].substr(option.size()));
    }
    const bool isHeader = k > 0 && (flags[k - 1] == "-include" || flags[k - 1] == "-imacros");
    if (isHeader && flags[k].find('/') != std::string::npos)
      moved[k] = (fs::path(".") / move(flags[k])).string();
  }
  return moved;
}

std::string withPathMoved(const std::string& init, const Move& move) {
  const size_t colon = fileEndIn(init);
  return colon == std::string::npos ? init : move(init.substr(0, colon)) + init.substr(colon);
}

/// It will be run, and may come from anyone who can write to a lock or a server. So it is a
/// compiler's name, to be found in PATH.
std::string compilerName(const std::string& program) {
  static const Pattern compiler(
      R"([-\w.]{0,60}(cc|cxx|clang|fortran|mpifort|mpif90|f95|icp?x|nvc|(c|g|clang|nvc)\+\+)(-[\d.]{1,9})?)");
  const std::string name = fs::path(program).filename();
  return compiler.matches(name) ? name : "cc";
}

/// The source's flags. Where it may use the compiler's macros, nearly all of which start `__`, the
/// compiler and the flags that decide them come first.
Flags flagsOf(const v1::Source& source, const std::vector<std::string>& compiler,
              const Move& move) {
  const auto mayUseMacros = [](const v1::SourceFile& file) {
    return !file.path().starts_with("/usr/include/") && file.text().find("__") != std::string::npos;
  };
  Flags flags;
  // Whether Fortran is preprocessed depends on a compiler's being named.
  if (!compiler.empty() && (source.has_fortran() || mayUseMacros(source.main()) ||
                            std::ranges::any_of(source.headers(), mayUseMacros))) {
    flags.Add(compilerName(compiler.front()));
    for (const std::string& flag : compiler | std::views::drop(1)) {
      const bool isOfCode = flag.starts_with("-O") || flag.starts_with("-f") ||
                            (flag.starts_with("-m") && flag != "-mllvm");
      if (isOfCode && std::ranges::count(flagsAsGiven(source), flag) == 0)
        flags.Add(std::string(flag));
    }
  }
  flags.MergeFrom(withPathsMoved(flagsAsGiven(source), move));
  return flags;
}

void addCallees(const v1::Source& source, const Move& move, v1::Lock::Options& options) {
  *options.mutable_callee() = source.fortran().callees();
  for (v1::FortranCallee& callee : *options.mutable_callee()) callee.set_file(move(callee.file()));
}

}  // namespace

v1::Lock::Options optionsOf(const LockFile& lock, const Arguments& arguments,
                            const v1::Source& source, const std::vector<std::string>& compiler) {
  const Move move = [&](const std::string& path) { return lock.entryPath(path); };
  v1::Lock::Options options;
  *options.mutable_flag() = flagsOf(source, compiler, move);
  options.mutable_size()->Add(arguments.kernel.sizes.begin(), arguments.kernel.sizes.end());
  options.mutable_set()->Add(arguments.kernel.settings.begin(), arguments.kernel.settings.end());
  options.set_init(withPathMoved(arguments.kernel.init, move));
  options.set_objective(objectiveOf(arguments));
  addCallees(source, move, options);
  return options;
}

Arguments argumentsFor(const LockFile& lock, const v1::Lock::Entry& entry,
                       const Arguments& common) {
  const Move move = [&](const std::string& path) { return lock.localPath(path); };
  const v1::Lock::Options& options = entry.options();
  Arguments arguments = common;
  arguments.file = move(entry.file());
  arguments.machineClass = entry.machine_class();
  arguments.objective = nameOf(options.objective());
  arguments.dispatch = arguments.nearest = false;
  arguments.kernel = {.functions = {entry.function()},
                      .sizes = {options.size().begin(), options.size().end()},
                      .settings = {options.set().begin(), options.set().end()},
                      .init = withPathMoved(options.init(), move),
                      .command = {""},
                      .threads = entry.key().threads(),
                      .floatingPoint = nameOf(entry.key().floating_point()),
                      .cold = entry.key().cold(),
                      .space = entry.key().keeps_to_xfor() ? "xfor" : "all",
                      .target = nameOf(entry.key().target())};
  for (const v1::FortranCallee& callee : options.callee())
    arguments.kernel.callees.emplace_back(callee.name(), move(callee.file()));
  std::vector<std::string>& command = arguments.kernel.command;
  for (const std::string& flag : withPathsMoved(options.flag(), move)) command.push_back(flag);
  if (command.size() > 1 && !command[1].starts_with('-')) {
    command.erase(command.begin());
    command.front() = compilerName(command.front());
  }
  return arguments;
}

Arguments argumentsFor(const LockFile& lock, const v1::KernelSpec& spec, const v1::Job& job,
                       const Arguments& common) {
  const Move move = [&](const std::string& path) {
    return lock.entryPath(fs::path(spec.source().directory()) / path);
  };
  v1::Lock::Entry entry = entryOf(job, {});
  entry.set_file(move(spec.source().main().path()));
  v1::Lock::Options& options = *entry.mutable_options();
  const auto& compiler = job.options().compiler().words();
  *options.mutable_flag() = flagsOf(spec.source(), {compiler.begin(), compiler.end()}, move);
  for (const v1::Size& size : spec.sizes()) {
    if (size.origin().starts_with("--"))
      options.add_size(fmt::format("{}={}", size.name(), size.value()));
  }
  for (const v1::Setting& setting : spec.settings())
    options.add_set(setting.name() + '=' + setting.value());
  options.set_init((spec.has_init_source() ? move(spec.init_source().main().path()) + ':' : "") +
                   spec.init_function());
  options.set_objective(job.options().objective());
  addCallees(spec.source(), move, options);
  return argumentsFor(lock, entry, common);
}

}  // namespace tunectl::client
