#include "client/profile/profiled_program.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/language.h"
#include "client/kernel_flags.h"
#include "client/launcher/substitution.h"
#include "client/output.h"
#include "client/profile/fortran_procedures.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

bool isForLinker(const fs::path& file) {
  return file.extension() == ".o" || file.extension() == ".a" || file.extension() == ".so";
}

/// A build of the files that are named, for a program that has none of its own.
class DirectBuild {
 public:
  DirectBuild(const Arguments& arguments, const Probes& probes)
      : arguments_(arguments),
        probes_(probes),
        compiler_(arguments.compiler.value_or(std::ranges::any_of(arguments.files, isFortranName)
                                                  ? "gfortran -O3 -march=native"
                                                  : "cc -O3 -march=native")) {}

  const std::vector<v1::Compile::File>& files() const { return files_; }

  void add(const std::string& file) {
    if (isForLinker(file)) {
      prebuilt_.push_back(fs::absolute(file));
      return;
    }
    v1::InstrumentRequest request;
    request.set_path(file);
    *request.mutable_flags() = inspectRequest(file, arguments_.kernel).flags();
    request.set_compile_commands(arguments_.kernel.compileCommands);
    v1::Compile::File& record = files_.emplace_back();
    record.set_path(fs::absolute(file));
    const Substitute substitute = probed(request, probes_.folder(), record);
    if (record.probes().was_tuned()) printWarning(file + " is profiled with its original loops");

    objects_.push_back(probes_.folder() / fmt::format("unit-{}.o", objects_.size()));
    Words words = compilerWith({record.probes().flags().begin(), record.probes().flags().end()});
    const auto& flags = record.probes().flags();
    if (areFlagsOfCpp(flags)) cppLibrary_ = usesLibcxx(flags) ? "-lc++" : "-lstdc++";
    words.insert(words.end(), {"-w", "-pthread", "-o", objects_.back(), "-c"});
    if (isFortranName(file)) words.insert(words.end(), {"-cpp", "-J" + probes_.folder().string()});
    if (!isFortranName(file)) words.emplace_back(areFlagsOfCpp(flags) ? "-xc++" : "-xc");
    words.push_back(record.path());
    require(compileWith(words, {{words.size() - 1, substitute}}),
            "give the compiler and flags that build it with --cc");
  }

  /// Returns the program's path.
  std::string link() const {
    std::string program = probes_.folder() / "program";
    Words words = compilerWith(objects_);
    words.insert(words.end(), prebuilt_.begin(), prebuilt_.end());
    for (const std::string& library : arguments_.libraries) words.push_back("-l" + library);
    if (!cppLibrary_.empty()) words.push_back(cppLibrary_);
    words.insert(words.end(), {"-lm", "-pthread", "-o", program});
    require(runProgram({.arguments = words}),
            "name every file of the program, and each library with -l");
    return program;
  }

 private:
  Words compilerWith(Words words) const {
    words.insert(words.begin(), {"/bin/sh", "-c", compiler_ + " \"$@\"", "cc"});
    return words;
  }

  void require(const ProgramResult& result, const std::string& remedy) const {
    if (result.status.succeeded()) return;
    std::string said = result.output + result.errors;
    said.erase(said.find_last_not_of('\n') + 1);
    throw InputError(fmt::format("`{}` does not build the program:\n{}", compiler_, said), remedy);
  }

  const Arguments& arguments_;
  const Probes& probes_;
  std::string compiler_;
  std::vector<v1::Compile::File> files_;
  Words objects_;
  Words prebuilt_;
  std::string cppLibrary_;
};

v1::Interception planFor(const Probes& probes, const std::vector<v1::Compile::File>& known) {
  v1::Interception plan;
  plan.set_treatment(v1::Interception::TREATMENT_PROBES);
  plan.set_probes(fs::absolute(probes.folder()));
  for (const v1::Compile::File& file : known) {
    for (const std::string& name : proceduresDefinedIn(file.path())) {
      v1::FortranCallee& callee = *plan.add_callees();
      callee.set_name(name);
      callee.set_file(file.path());
    }
  }
  return plan;
}

}  // namespace

Profile profileFiles(const Arguments& arguments) {
  const Probes probes;
  DirectBuild build(arguments, probes);
  for (const std::string& file : arguments.files) build.add(file);
  Words command = arguments.passedOn;
  command.insert(command.begin(), build.link());
  Sampler sampler(probes, valueCountsOf(build.files()));
  const ExitStatus status = runInForeground(shellLine(command) + " >&2", {});
  Profile profile = profileOf(build.files(), sampler.finish());
  profile.status = status;
  return profile;
}

ProbedProgram::ProbedProgram(UserProgram& program, Deadline deadline,
                             const std::vector<v1::Compile::File>& known)
    : program_(program), built_(program.build(planFor(probes_, known), deadline)) {}

ProbedProgram::Result ProbedProgram::run(Deadline deadline) {
  program_.install(built_);
  Sampler sampler(probes_, valueCountsOf(built_.files));
  Result result = {.run = program_.run(built_, deadline)};
  result.profile = profileOf(built_.files, sampler.finish());
  result.profile.status = result.run.status;
  return result;
}

}  // namespace tunectl::client
