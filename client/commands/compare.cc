#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <sstream>

#include "client/commands.h"
#include "client/contest.h"
#include "client/goal.h"
#include "client/kernel_file.h"
#include "client/kernel_flags.h"
#include "client/lookup.h"
#include "client/output.h"
#include "meter/machine.h"
#include "proto/records.h"
#include "proto/runner_child.h"
#include "report/summary.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

/// One function, and the form to compare with its original.
struct Form {
  v1::KernelSpec spec;
  v1::SpliceRequest::Function function;
  std::optional<int64_t> jobId;
  std::string tunedFor;  ///< The command that confirmed it, if one did.
};

std::vector<Form> storedForms(const Arguments& arguments, const KernelFile& file) {
  Connection connection(arguments);
  const StoredResults found = findResults(arguments, file, connection);
  std::vector<Form> forms;
  for (const v1::Job& job : found.jobs) {
    const auto kernel = std::ranges::find(file.kernels(), job.key().meaning(),
                                          [](const auto& each) { return each.meaning(); });
    forms.push_back(
        {kernel->spec(), found.functions[forms.size()], job.id(), job.result().compiler()});
    *forms.back().spec.mutable_sizes() = job.key().sizes();
  }
  return forms;
}

std::vector<Form> formsOfRecipes(const Arguments& arguments, KernelFile& file) {
  std::vector<Form> forms;
  for (const std::string& recipe : arguments.recipes) {
    checkUtf8("--recipe", recipe);
    const v1::LowerReply lowered = file.lower(recipe);
    const v1::KernelSpec& spec = file.kernels().front().spec();
    forms.push_back({spec, tunedFunction(spec.function(), lowered.code(), lowered.recipe(), "")});
  }
  return forms;
}

/// For the shell: the command that `submit` would take.
std::string usualCommand(const Arguments& arguments, const KernelFile& file) {
  const v1::UserCompiler compiler = compilerOf(arguments, file.compiler());
  std::string command;
  for (const std::string& word : compiler.words()) {
    command += (command.empty() ? "" : " ") + shellWord(word);
  }
  return command;
}

/// Takes forms of one function.
Contest contestOf(const Arguments& arguments, KernelFile& file, std::span<const Form> forms) {
  const v1::KernelSpec& spec = forms.front().spec;
  file.engine().open(spec, meter::describeMachine(), 0);
  Contest contest = {.preparation = preparationOf(spec, file.engine().lowerCounting()),
                     .compilers = arguments.compilers,
                     .rounds = arguments.rounds};
  const auto textOf = [&](const v1::SpliceRequest::Function& function) {
    // Of a Fortran file, only the loops can be called.
    return spec.source().has_fortran() ? file.engine().lower(function.recipe()).file_text()
                                       : file.splice({function});
  };
  for (const Form& form : forms)
    contest.tunedTexts.push_back(form.function.has_code() ? textOf(form.function) : "");
  if (contest.compilers.empty()) contest.compilers = {usualCommand(arguments, file)};
  return contest;
}

/// But for spaces, and the flag that every build of a kernel with threads gets.
std::vector<std::string> wordsIn(const std::string& command) {
  std::istringstream in(command);
  std::vector<std::string> words(std::istream_iterator<std::string>(in), {});
  std::erase(words, "-fopenmp");
  return words;
}

/// Under the command that a form was tuned for, other bits are a failure.
void holdToItsCommand(const Form& form, Entrant& entrant) {
  if (entrant.difference.empty() || wordsIn(entrant.compiler) != wordsIn(form.tunedFor)) return;
  entrant = {entrant.compiler, v1::OUTCOME_INACCURATE, entrant.difference};
}

bool passed(const Entrant& entrant) { return entrant.outcome == v1::OUTCOME_OK; }

/// Where the original is the answer, it is also the best form.
const v1::Measurement& bestOf(const Entrant& entrant) {
  return entrant.tuned.samples().empty() ? entrant.original : entrant.tuned;
}

/// The fastest build of each form, whichever compiler made it. Nothing if every compiler failed.
std::optional<Entrant> overall(const std::vector<Entrant>& entrants) {
  std::optional<Entrant> fastest;
  for (const Entrant& entrant : entrants) {
    if (!passed(entrant)) continue;
    if (!fastest)
      fastest = {"the fastest of each", v1::OUTCOME_OK, "", entrant.original, entrant.tuned};
    if (entrant.original.seconds() < fastest->original.seconds()) {
      fastest->original = entrant.original;
    }
    if (entrant.tuned.seconds() < fastest->tuned.seconds()) fastest->tuned = entrant.tuned;
  }
  return fastest;
}

double gainOf(const Entrant& entrant) {
  return entrant.original.seconds() / bestOf(entrant).seconds();
}

Json timesJson(const std::optional<Entrant>& entrant) {
  if (!entrant || !passed(*entrant)) {
    return {{"speedup", nullptr}, {"baseline", nullptr}, {"best", nullptr}};
  }
  return {{"speedup", gainOf(*entrant)},
          {"baseline", measurementJson(entrant->original)},
          {"best", measurementJson(bestOf(*entrant))}};
}

Json reportJson(const Form& form, const std::vector<Entrant>& entrants) {
  Json report = {{"function", form.spec.function()},
                 {"sizes", sizesJson(form.spec.sizes())},
                 {"machine", machineJson(meter::describeMachine())},
                 {"job_id", form.jobId ? Json(*form.jobId) : Json()},
                 {"tuned", form.function.has_code()},
                 {"recipe", form.function.recipe()}};
  report.update(timesJson(overall(entrants)));
  for (const Entrant& entrant : entrants) {
    Json row = {{"cc", entrant.compiler}, {"outcome", nameOf(entrant.outcome)}};
    row.update(timesJson(entrant));
    row[passed(entrant) ? "check" : "error"] = entrant.verdict;
    if (!entrant.difference.empty()) row["difference"] = entrant.difference;
    report["compilers"].push_back(row);
  }
  return report;
}

std::string reportText(const Form& form, std::vector<Entrant> entrants) {
  if (std::ranges::count_if(entrants, passed) > 1) entrants.push_back(*overall(entrants));
  std::vector<std::vector<std::string>> rows = {
      {"compiler", "original", "tuned", "speed-up", "results"}};
  for (const Entrant& entrant : entrants) {
    if (passed(entrant)) {
      rows.push_back({entrant.compiler, formatSeconds(entrant.original.seconds()),
                      formatSeconds(bestOf(entrant).seconds()),
                      fmt::format("{:.2f}x", gainOf(entrant)), entrant.verdict});
    } else {
      rows.push_back({entrant.compiler, "-", "-", "-", spaced(nameOf(entrant.outcome))});
    }
  }
  return fmt::format(
      "{} with {}, on {}\n{}\n\n{}", form.spec.function(), describeKey(keyOf(form.spec, "")),
      meter::describeMachine().machine_class(),
      form.function.has_code() ? form.function.recipe() : "the original is the answer",
      formatTable(rows));
}

void printFailures(const std::vector<Entrant>& entrants) {
  for (const Entrant& entrant : entrants) {
    if (!entrant.difference.empty())
      printWarning(fmt::format("with {}, {}", entrant.compiler, entrant.difference));
    if (!passed(entrant))
      printLine(render({.cause = fmt::format("with {}, {}", entrant.compiler, entrant.verdict)}));
  }
}

}  // namespace

Exit compare(const Arguments& arguments) {
  const bool takesStored = arguments.recipes.empty();
  KernelFile file(arguments, takesStored ? Ambiguity::TakeAll : Ambiguity::Refuse);
  const std::vector<Form> forms =
      takesStored ? storedForms(arguments, file) : formsOfRecipes(arguments, file);
  // Stored forms are of different functions, and recipes are all for the same one.
  const size_t formsInContest = takesStored ? 1 : forms.size();

  Exit exit = Exit::Done;
  Json reports;
  while (reports.size() < forms.size()) {
    const auto rivals = std::span(forms).subspan(reports.size(), formsInContest);
    for (std::vector<Entrant>& entrants : hold(contestOf(arguments, file, rivals))) {
      const Form& form = forms[reports.size()];
      for (Entrant& entrant : entrants) holdToItsCommand(form, entrant);
      printFailures(entrants);
      if (!std::ranges::all_of(entrants, passed)) exit = Exit::Failed;
      if (!arguments.json) printResult((reports.empty() ? "" : "\n") + reportText(form, entrants));
      reports.push_back(reportJson(form, entrants));
    }
  }
  if (arguments.json) {
    Json object = reports.front();
    if (reports.size() > 1) object[takesStored ? "functions" : "recipes"] = reports;
    printJson(object);
  }
  return exit;
}

}  // namespace tunectl::client
