#include "client/contest.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "client/output.h"
#include "proto/runner_child.h"

namespace tunectl::client {
namespace {

constexpr int kDefaultRounds = 7;
constexpr double kSecondsPerBuild = 5;
constexpr double kCallLimitSeconds = 120;
/// The runner times out each step itself. This is for a runner that hangs.
constexpr double kWatchdogSeconds = 100 * kCallLimitSeconds;

/// The best round counts: noise only ever adds time, and each round is itself several calls.
void addRound(const v1::Measurement& round, v1::Measurement& rounds) {
  rounds.add_samples(round.seconds());
  rounds.set_seconds(std::ranges::min(rounds.samples()));
}

Entrant failed(const std::string& compiler, const v1::RunReply& reply) {
  return {compiler, reply.outcome(), reply.detail()};
}

Entrant enter(RunnerChild& runner, int number, const std::string& compiler,
              const std::string& tunedText) {
  printLine(fmt::format("building and checking with {}", compiler));
  v1::CompareRequest request;
  request.set_entrant(number);
  request.set_compiler(compiler);
  request.set_file_text(tunedText);
  const v1::RunReply reply = runner.compare(request, kWatchdogSeconds);
  if (reply.outcome() != v1::OUTCOME_OK) return failed(compiler, reply);
  Entrant entrant = {compiler};
  addRound(reply.baseline(), entrant.original);
  if (reply.has_measurement()) {
    addRound(reply.measurement(), entrant.tuned);
    entrant.verdict = reply.checks(0);
    entrant.difference = reply.detail();
  }
  return entrant;
}

void runAgain(RunnerChild& runner, int number, Entrant& entrant, bool tuned, bool mayDropOut) {
  v1::Measurement& rounds = tuned ? entrant.tuned : entrant.original;
  const double spent = std::reduce(rounds.samples().begin(), rounds.samples().end());
  if (rounds.samples().empty() || (mayDropOut && spent >= kSecondsPerBuild)) return;
  v1::RetimeRequest request;
  request.set_entrant(number);
  request.set_tuned(tuned);
  const v1::RunReply reply = runner.retime(request, kWatchdogSeconds);
  if (reply.outcome() == v1::OUTCOME_OK) {
    addRound(reply.measurement(), rounds);
  } else {
    entrant = failed(entrant.compiler, reply);
  }
}

}  // namespace

std::vector<std::vector<Entrant>> hold(const Contest& contest) {
  RunnerChild runner;
  v1::PrepareRequest preparation = contest.preparation;
  preparation.set_time_limit_seconds(kCallLimitSeconds);
  const v1::RunReply prepared = runner.prepare(preparation, kWatchdogSeconds);
  for (const std::string& warning : prepared.warnings()) printWarning(warning);

  std::vector<std::vector<Entrant>> fields;
  int entered = 0;
  for (const std::string& text : contest.tunedTexts) {
    std::vector<Entrant>& field = fields.emplace_back();
    for (const std::string& compiler : contest.compilers)
      field.push_back(enter(runner, entered++, compiler, text));
  }
  const int rounds = contest.rounds.value_or(kDefaultRounds);
  if (rounds > 1) printLine(fmt::format("timing up to {} rounds", rounds));
  for (int round = 1; round < rounds; ++round) {
    const bool tunedFirst = round % 2 == 1;
    int number = 0;
    for (std::vector<Entrant>& field : fields) {
      for (Entrant& entrant : field) {
        runAgain(runner, number, entrant, tunedFirst, !contest.rounds);
        runAgain(runner, number, entrant, !tunedFirst, !contest.rounds);
        ++number;
      }
    }
  }
  return fields;
}

}  // namespace tunectl::client
