#include <cmath>

#include "client/analysis/report.h"

namespace tunectl::client {
namespace {

/// A count prints without a fraction, as far as a double holds it exactly.
Json countJson(double value) {
  return std::abs(value) < 0x1p53 ? Json(std::llround(value)) : Json(value);
}

Json ratioJson(double above, double below) { return below > 0 ? Json(above / below) : Json(); }

Json lowerJson(const v1::Analysis& analysis, const v1::Bracket& bracket) {
  if (!bracket.has_lower()) return {{"loads", nullptr}};
  Json object = {{"loads", countJson(bracket.lower().value())},
                 {"formula", bracket.lower().formula()},
                 {"leading_term", analysis.leading_term()},
                 {"only_inputs", bracket.proofs().empty()},
                 {"proofs", Json::array()}};
  for (const v1::Bracket::Proof& proof : bracket.proofs()) {
    object["proofs"].push_back({{"kind", proof.kind()},
                                {"statements", proof.statements()},
                                {"reasons", proof.reasons()},
                                {"formula", proof.reloads().formula()},
                                {"loads", countJson(proof.reloads().value())}});
  }
  return object;
}

Json bracketJson(const v1::Analysis& analysis, const v1::Bracket& bracket) {
  const double operations = analysis.operations().value();
  Json upper = {{"loads", nullptr}};
  if (bracket.has_upper()) {
    upper = {{"loads", countJson(bracket.upper().value())},
             {"formula", bracket.upper().formula()},
             {"recipe", bracket.recipe()}};
  }
  return {{"cache", bracket.name()},
          {"cache_words", bracket.words()},
          {"lower_bound", lowerJson(analysis, bracket)},
          {"upper_bound", upper},
          {"intensity",
           {{"at_least", ratioJson(operations, bracket.upper().value())},
            {"at_most", ratioJson(operations, bracket.lower().value())}}}};
}

Json regionsJson(const google::protobuf::RepeatedPtrField<v1::ArrayRegion>& regions) {
  Json list = Json::array();
  for (const v1::ArrayRegion& region : regions) {
    Json object = {
        {"array", region.array()},         {"access", region.written() ? "write" : "read"},
        {"exact", region.exact()},         {"subscripts", region.subscripts()},
        {"condition", region.condition()}, {"words", nullptr}};
    if (region.has_words()) {
      object.update({{"words", countJson(region.words().value())},
                     {"formula", region.words().formula()},
                     {"box", region.box()}});
    }
    if (!region.loop().empty()) object["loop"] = region.loop();
    list.push_back(object);
  }
  return list;
}

Json simulationJson(const v1::Simulation& game) {
  return {{"sizes", sizesJson(game.sizes())}, {"cache_words", game.words()},
          {"instances", game.instances()},    {"lower_bound", countJson(game.lower_bound())},
          {"optimal", game.optimal()},        {"lru", game.least_recently_used()}};
}

Json offloadingJson(const v1::Offloading& offloading) {
  return {
      {"pays", offloading.seconds() < offloading.host_seconds()},
      {"pays_from", offloading.pays_from().empty() ? Json() : sizesJson(offloading.pays_from())},
      {"recipe", offloading.recipe()},
      {"bytes_in", countJson(offloading.bytes_in())},
      {"bytes_out", countJson(offloading.bytes_out())},
      {"copies", countJson(offloading.copies())},
      {"estimated_seconds", offloading.seconds()},
      {"host_seconds", offloading.host_seconds()}};
}

}  // namespace

Json reportJson(const KernelReport& report) {
  const v1::Analysis& analysis = report.analysis;
  Json object = {{"function", report.spec.function()},
                 {"sizes", sizesJson(report.spec.sizes())},
                 {"machine", machineJson(report.machine)},
                 {"variables", sizesJson(analysis.variables())},
                 {"word_bytes", analysis.word_bytes()}};
  const auto addCount = [&](const std::string& name, const v1::Quantity& quantity) {
    const bool isKnown = !quantity.formula().empty();
    object[name] = isKnown ? countJson(quantity.value()) : Json();
    object[name + "_formula"] = isKnown ? Json(quantity.formula()) : Json();
  };
  addCount("operations", analysis.operations());
  addCount("inputs", analysis.inputs());
  object.update(bracketJson(analysis, *analysis.brackets().rbegin()));
  for (const v1::Bracket& bracket : analysis.brackets())
    object["caches"].push_back(bracketJson(analysis, bracket));
  object["regions"] = regionsJson(analysis.regions());
  if (!analysis.tile_regions().empty())
    object["tile_regions"] = regionsJson(analysis.tile_regions());
  if (analysis.has_simulation()) object["simulation"] = simulationJson(analysis.simulation());
  if (report.roofline) object["roofline"] = rooflineJson(*report.roofline);
  if (report.job.has_result()) object["job_id"] = report.job.id();
  if (analysis.has_offloading()) object["offload"] = offloadingJson(analysis.offloading());
  object["limits"] = Json::array();
  for (const v1::Analysis::Gap& gap : analysis.gaps())
    object["limits"].push_back({{"part", gap.part()}, {"reason", gap.reason()}});
  return object;
}

}  // namespace tunectl::client
