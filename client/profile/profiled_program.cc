#include "client/profile/profiled_program.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cstdlib>

#include "base/error.h"
#include "client/kernel_flags.h"
#include "client/output.h"
#include "client/profile/probes.h"
#include "proto/engine_child.h"

namespace tunectl::client {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

bool isForLinker(const fs::path& file) {
  return file.extension() == ".o" || file.extension() == ".a" || file.extension() == ".so";
}

std::string shellWords(const Words& words) {
  std::string line;
  for (const std::string& word : words) line += ' ' + shellWord(word);
  return line;
}

class Build {
 public:
  Build(const Arguments& arguments, const TemporaryFolder& folder)
      : arguments_(arguments),
        folder_(folder),
        compiler_(arguments.compiler.value_or("cc -O3 -march=native")),
        header_(folder.write("probes.h", fmt::format("#define TUNECTL_SIZES {}\n{}",
                                                     kMostProbedSizes, kProbeHeader))) {}

  void add(const std::string& file, std::vector<Profile::Nest>& nests) {
    if (isForLinker(file)) {
      prebuilt_.push_back(fs::absolute(file));
      return;
    }
    v1::InstrumentRequest request;
    request.set_path(file);
    *request.mutable_flags() = inspectRequest(file, arguments_.kernel).flags();
    request.set_compile_commands(arguments_.kernel.compileCommands);
    request.set_first_nest(static_cast<int>(nests.size()));
    const v1::InstrumentReply reply = engine_.instrument(request);
    if (reply.was_tuned()) printWarning(file + " is profiled with its original loops");
    for (const v1::InstrumentReply::Nest& nest : reply.nests()) nests.push_back({file, nest});
    Words flags = {"-iquote", fs::absolute(file).parent_path()};
    flags.insert(flags.end(), reply.flags().begin(), reply.flags().end());
    compile(reply.text(), flags);
  }

  /// Returns the program's path.
  std::string link(size_t nests, const std::string& tallies) {
    std::string path;
    for (const unsigned char c : tallies) path += fmt::format("\\{:03o}", c);
    compile(fmt::format("#define TUNECTL_NESTS {}\n#define TUNECTL_TALLIES \"{}\"\n{}", nests, path,
                        kProbeRuntime),
            {"-w"});
    std::string program = folder_.path("program");
    Words words = objects_;
    words.insert(words.end(), prebuilt_.begin(), prebuilt_.end());
    for (const std::string& library : arguments_.libraries) words.push_back("-l" + library);
    words.insert(words.end(), {"-lm", "-pthread", "-o", program});
    run(words, "name every file of the program, and each library with -l");
    return program;
  }

 private:
  void compile(const std::string& text, Words flags) {
    const std::string stem = fmt::format("tunectl_unit_{}", objects_.size());
    objects_.push_back(folder_.path(stem + ".o"));
    flags.insert(flags.end(), {"-include", header_, "-pthread", "-c",
                               folder_.write(stem + ".c", text), "-o", objects_.back()});
    run(flags, "give the compiler and flags that build it with --cc");
  }

  void run(const Words& words, const std::string& remedy) const {
    const ProgramResult result =
        runProgram({.arguments = {"/bin/sh", "-c", compiler_ + shellWords(words)}});
    if (result.status.succeeded()) return;
    std::string said = result.output + result.errors;
    said.erase(said.find_last_not_of('\n') + 1);
    throw InputError(fmt::format("`{}` does not build the program:\n{}", compiler_, said), remedy);
  }

  const Arguments& arguments_;
  const TemporaryFolder& folder_;
  std::string compiler_;
  std::string header_;
  EngineChild engine_;
  Words objects_;
  Words prebuilt_;
};

/// It keeps our terminal, and while it runs Ctrl-C is for it alone.
ExitStatus runInForeground(const std::string& program, const Words& passedOn) {
  const std::string command =
      fmt::format("exec {}{} >&2", shellWord(program), shellWords(passedOn));
  const int status = std::system(command.c_str());
  if (status == -1) throwErrno("cannot start the program");
  return WIFEXITED(status) ? ExitStatus{.code = WEXITSTATUS(status)}
                           : ExitStatus{.signal = WTERMSIG(status)};
}

}  // namespace

Profile profileProgram(const Arguments& arguments) {
  const TemporaryFolder folder;
  Profile profile;
  Build build(arguments, folder);
  for (const std::string& file : arguments.files) build.add(file, profile.nests);
  std::vector<Tally> tallies(profile.nests.size() + 1);
  const size_t bytes = tallies.size() * sizeof(Tally);
  const std::string record = folder.write("tallies", std::string(bytes, '\0'));
  profile.status = runInForeground(build.link(profile.nests.size(), record), arguments.passedOn);

  readFile(record).copy(reinterpret_cast<char*>(tallies.data()), bytes);
  for (const Tally& tally : tallies) profile.seconds += tally.seconds;
  for (size_t i = 0; i < profile.nests.size(); ++i) {
    Profile::Nest& nest = profile.nests[i];
    nest.seconds = tallies[i].seconds;
    nest.calls = tallies[i].calls;
    for (int size = 0; size < std::min(nest.place.sizes_size(), kMostProbedSizes); ++size) {
      if ((tallies[i].known >> size & 1) != 0)
        nest.sizes.emplace_back(nest.place.sizes(size), tallies[i].sizes[size]);
    }
  }
  return profile;
}

}  // namespace tunectl::client
