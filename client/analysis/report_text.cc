#include <fmt/format.h>

#include <algorithm>

#include "client/analysis/report.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

std::string count(double value) {
  return value < 1e5 ? fmt::format("{:.0f}", value) : formatQuantity(value, "");
}

std::string equation(const v1::Quantity& quantity) {
  const std::string value = count(quantity.value());
  return quantity.formula() == value ? value : fmt::format("{} = {}", quantity.formula(), value);
}

std::string ratio(double above, double below) {
  return above > 0 && below > 0 ? fmt::format("{:.{}f}", above / below, above < 100 * below ? 2 : 0)
                                : "-";
}

std::string section(const std::string& heading, const Rows& rows) {
  return rows.empty() ? "" : fmt::format("\n{}\n{}", heading, formatTable(rows));
}

std::string countsOf(const v1::Analysis& analysis) {
  Rows rows;
  if (!analysis.variables().empty()) rows.push_back({"  where", formatSizes(analysis.variables())});
  if (analysis.has_operations()) rows.push_back({"  operations", equation(analysis.operations())});
  if (analysis.has_inputs()) {
    rows.push_back({"  inputs", fmt::format("{} words of {}", equation(analysis.inputs()),
                                            countOf(analysis.word_bytes(), "byte"))});
  }
  return formatTable(rows);
}

std::string bracketsOf(const v1::Analysis& analysis) {
  const double operations = analysis.operations().value();
  Rows rows = {{"", analysis.memory_name(), "at least", "at most", "ratio", "operations per load"}};
  for (const v1::Bracket& bracket : analysis.brackets()) {
    const double lower = bracket.lower().value();
    const double upper = bracket.upper().value();
    rows.push_back({"  " + bracket.name(), std::to_string(bracket.words()),
                    bracket.has_lower() ? count(lower) : "-",
                    bracket.has_upper() ? count(upper) : "-", ratio(upper, lower),
                    fmt::format("{} to {}", ratio(operations, upper), ratio(operations, lower))});
  }
  return section(
      fmt::format("Loads of the best order, into a cache of {} words", analysis.memory_name()),
      rows);
}

/// Caches mostly share their proofs, which are then given once.
std::string lowerBoundsOf(const v1::Analysis& analysis) {
  Rows rows;
  std::string last;
  for (const v1::Bracket& bracket : analysis.brackets()) {
    if (!bracket.has_lower()) continue;
    if (std::exchange(last, bracket.lower().formula()) == bracket.lower().formula()) {
      rows.push_back({"  " + bracket.name(), "the same"});
      continue;
    }
    rows.push_back({"  " + bracket.name(), last});
    if (bracket.proofs().empty())
      rows.push_back({"", "no argument proves more than that each input is loaded"});
    for (const v1::Bracket::Proof& proof : bracket.proofs()) {
      rows.push_back(
          {"", fmt::format("by {} of {}:", proof.kind(), fmt::join(proof.statements(), ", "))});
      for (const std::string& reason : proof.reasons()) rows.push_back({"", "  " + reason});
    }
  }
  return section("Lower bound (IOLB), which grows as " + analysis.leading_term(), rows);
}

std::string upperBoundsOf(const v1::Analysis& analysis) {
  Rows rows;
  for (const v1::Bracket& bracket : analysis.brackets()) {
    if (!bracket.has_upper()) continue;
    rows.push_back({"  " + bracket.name(), "about " + bracket.upper().formula()});
    rows.push_back(
        {"", bracket.recipe().empty() ? "in the order written" : "by " + bracket.recipe()});
  }
  return section("Upper bound (IOUB)", rows);
}

std::string regionsOf(const std::string& heading,
                      const google::protobuf::RepeatedPtrField<v1::ArrayRegion>& regions) {
  Rows rows;
  for (const v1::ArrayRegion& region : regions) {
    std::string element = region.array();
    for (const std::string& subscript : region.subscripts()) element += "[" + subscript + "]";
    const bool isTile = !region.loop().empty();
    std::vector<std::string>& row = rows.emplace_back();
    if (isTile) row.push_back("  in " + region.loop());
    row.insert(row.end(),
               {(isTile ? "" : "  ") + element, region.written() ? "written" : "read",
                region.exact() ? "exact" : "may",
                region.has_words() ? equation(region.words()) + " words" : "unbounded",
                isTile ? fmt::to_string(fmt::join(region.box(), " x ")) : region.condition()});
  }
  return section(heading, rows);
}

std::string simulationOf(const v1::Simulation& game) {
  return section(fmt::format("Pebble game with {}, and a cache of {} words",
                             formatSizes(game.sizes()), game.words()),
                 {{"  lower bound", fmt::format("{:.0f} loads", game.lower_bound())},
                  {"  optimal replacement", countOf(game.optimal(), "load")},
                  {"  least recently used", countOf(game.least_recently_used(), "load")}});
}

std::string offloadingOf(const v1::Offloading& offloading, const v1::Job& job) {
  const bool pays = offloading.seconds() < offloading.host_seconds();
  return section(
      fmt::format("Offloading {}, by estimate", pays ? "pays" : "does not pay"),
      {{"  recipe", offloading.recipe()},
       {"  copies",
        fmt::format("{}, of {} in and {} out", count(offloading.copies()),
                    formatBytes(offloading.bytes_in()), formatBytes(offloading.bytes_out()))},
       {"  accelerator", formatSeconds(offloading.seconds())},
       {"  host", formatSeconds(offloading.host_seconds()) +
                      (job.has_result() ? ", as measured" : ", at its roof")},
       {"  pays from", offloading.pays_from().empty() ? "no size up to a thousand times these"
                                                      : formatSizes(offloading.pays_from())}});
}

std::string rooflineText(const Roofline& roofline, const v1::Job& job) {
  Rows verdicts;
  addVerdicts(verdicts, roofline);
  for (std::vector<std::string>& row : verdicts) row[0].clear();
  if (!job.has_result()) verdicts.push_back({"", "`tunectl submit` adds measured times"});
  return fmt::format("\nRoofline for {}{}\n{}\n{}", countOf(roofline.roof.threads(), "thread"),
                     job.has_borrowed() ? ", with the times of another user's job"
                     : job.has_result() ? fmt::format(", with the times of job {}", job.id())
                                        : "",
                     ceilingsTable(roofline), formatTable(verdicts));
}

}  // namespace

std::string reportText(const KernelReport& report) {
  const v1::Analysis& analysis = report.analysis;
  std::string text =
      fmt::format("{} with {}, on {}\n", report.spec.function(),
                  formatSizes(report.spec.sizes(), true), report.machine.machine_class());
  text +=
      countsOf(analysis) + bracketsOf(analysis) + lowerBoundsOf(analysis) + upperBoundsOf(analysis);
  text += regionsOf("Array regions", analysis.regions());
  text += regionsOf("Array regions of one tile", analysis.tile_regions());
  if (analysis.has_simulation()) text += simulationOf(analysis.simulation());
  if (report.roofline) text += rooflineText(*report.roofline, report.job);
  if (analysis.has_offloading()) text += offloadingOf(analysis.offloading(), report.job);
  Rows gaps;
  for (const v1::Analysis::Gap& gap : analysis.gaps())
    gaps.push_back({"  " + gap.part(), gap.reason()});
  return text + section("Limits of this analysis", gaps);
}

}  // namespace tunectl::client
