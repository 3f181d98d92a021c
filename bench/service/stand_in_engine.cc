#include "bench/service/stand_in_engine.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/framing.h"
#include "proto/engine.pb.h"

namespace tunectl::bench {
namespace {

v1::Candidate candidateNumber(int number) {
  v1::Candidate candidate;
  candidate.set_recipe(fmt::format(
      "tile(S0: j={}, k=200); permute(S0: j.1, k.1, i); jam(S0.i, 8); vector(S0.j, 24); "
      "pack(a, at=S0.i); pack(b, at=S0.k.1); threshold(S0, 65536)",
      number));
  for (const double bytes : {3e8, 2e7, 9e6}) candidate.add_predicted_traffic_bytes(bytes);
  candidate.set_predicted_cycles(2e7);
  auto& answers = *candidate.mutable_choices()->add_regions()->add_units()->mutable_answers();
  for (int decision = 0; decision < 12; ++decision)
    answers[fmt::format("decision {}", decision)] = number;
  return candidate;
}

}  // namespace

void serveAsEngine() {
  int proposed = 0;
  for (v1::EngineRequest request; readMessage(STDIN_FILENO, request);) {
    v1::EngineReply reply;
    for (int k = 0; k < request.propose().count(); ++k)
      *reply.mutable_candidates()->add_candidates() = candidateNumber(++proposed);
    writeMessage(STDOUT_FILENO, reply);
  }
}

}  // namespace tunectl::bench
