#include "client/optimize/program_text.h"

#include <fmt/core.h>

#include <ranges>
#include <utility>

#include "client/terminal_text.h"
#include "report/program.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

std::string placeOf(const v1::ProgramReport::Nest& nest) {
  std::string place =
      fmt::format("{}:{} in {}", asOneLine(nest.file()), nest.line(), nest.function());
  if (!nest.tuned_with().empty() && nest.tuned_with() != nest.function())
    place += ", as part of " + nest.tuned_with();
  std::string_view separator = ", with ";
  for (const v1::Size& size : nest.sizes())
    place += fmt::format("{}{}={}", std::exchange(separator, " "), size.name(), size.value());
  return place;
}

std::string nestsTable(const v1::ProgramReport& report) {
  std::vector<std::vector<std::string>> rows = {{"share", "gain", "nest"}};
  for (const v1::ProgramReport::Nest& nest : report.nests()) {
    rows.push_back({fmt::format("{:.1f}%", 100 * nest.share()),
                    nest.reason().empty() ? fmt::format("{:.2f}x", nest.speedup()) : "-",
                    placeOf(nest)});
    for (const std::string& note : notesOn(nest)) rows.push_back({"", "", "  " + asOneLine(note)});
  }
  if (const double rest = restOf(report); rest > 0)
    rows.push_back({fmt::format("{:.1f}%", 100 * rest), "-", "all the rest"});
  return formatTable(rows);
}

std::string leftOutText(const v1::ProgramReport& report) {
  constexpr int kMostListed = 8;
  if (report.left_out().empty()) return "";
  std::string text = "\nThe original's own output varies, so these were not compared:\n";
  for (const std::string& part : report.left_out() | std::views::take(kMostListed))
    text += fmt::format("  {}\n", asOneLine(part));
  const int more = report.left_out_size() - kMostListed;
  return more > 0 ? fmt::format("{}  and {} more\n", text, more) : text;
}

}  // namespace

std::string programText(const v1::ProgramReport& report) {
  std::string text;
  for (const std::string& verdict : verdictsOf(report)) text += verdict + '\n';
  text += '\n' + nestsTable(report) + leftOutText(report);
  if (!report.has_gain()) return text;
  return fmt::format(
      "{}\nIt is built with its new loops, which are in {}. To build it so again:\n  {}\n", text,
      report.lock(), report.build_command());
}

}  // namespace tunectl::client
