#include "compiler/xfor/file.h"

#include <algorithm>

#include "compiler/xfor/parse.h"
#include "proto/kernel.pb.h"

namespace tunectl::xfor {
namespace {

using Placed = std::shared_ptr<const ir::Placement>;

frontend::ExpandedFile expandedIfNeeded(const v1::Source& source) {
  const bool mayHaveOne = source.main().text().find("xfor") != std::string::npos;
  return mayHaveOne ? frontend::expand(source) : frontend::ExpandedFile();
}

/// Returns how many of the guards it has found.
size_t place(std::vector<ir::Control>& controls, const std::vector<GuardedPlacement>& guards,
             const Placed& around) {
  size_t found = 0;
  for (ir::Control& control : controls) {
    const auto guard = std::ranges::find_if(guards, [&](const GuardedPlacement& one) {
      return control.kind == ir::Control::Kind::Branch && one.guard.line == control.location.line &&
             one.guard.column == control.location.column;
    });
    Placed inside = around;
    if (!around && guard != guards.end()) {
      inside = std::make_shared<const ir::Placement>(guard->placement);
      ++found;
    }
    if (inside && control.kind == ir::Control::Kind::Statement) control.placement = inside;
    found += place(control.body, guards, inside) + place(control.otherwise, guards, inside);
  }
  return found;
}

std::string withLineEndings(const std::string& text, std::string_view ending) {
  std::string result;
  for (const char c : text) {
    if (c == '\n' && ending == "\r\n" && !result.ends_with('\r')) result += '\r';
    result += c;
  }
  return result;
}

}  // namespace

File::File(const v1::Source& source)
    : File(source.main().path(), source.main().text(), expandedIfNeeded(source)) {}

File::File(std::string path, std::string text, frontend::ExpandedFile expanded)
    : path_(std::move(path)),
      text_(std::move(text)),
      lines_(text_),
      locator_([this](size_t place) { return lines_.locate(path_, place); }),
      macros_(std::move(expanded.macros)) {
  if (!expanded.tokens.empty()) xfors_ = parse(expanded.tokens, splice::tokensOf(text_), locator_);
}

std::string File::translated(const std::function<Form(const Xfor&)>& formOf) const {
  if (xfors_.empty()) return text_;
  const size_t start = lines_.offsetOf(1, 1);  // Past a byte-order mark.
  const std::string code =
      resumingAt(locate(start)) + translate({start, text_.size()}, xfors_, formOf, context());
  return text_.substr(0, start) + withLineEndings(code, splice::lineEnding(text_, start));
}

Location File::asWritten(const Location& place) const {
  return place.file == path_ ? locate(lines_.offsetOf(place.line, place.column)) : place;
}

std::string File::translated(Form form) const {
  return translated([&](const Xfor&) { return form; });
}

void File::annotate(ir::Kernel& kernel, bool isInSequence) const {
  for (const Xfor& xfor : xfors_) {
    if (!isInSequence && xfor.holes.empty()) continue;
    const std::vector<GuardedPlacement> guards = placementsOf(xfor, isInSequence, context());
    for (ir::Region& region : kernel.regions) {
      // Its order can be changed only as a whole.
      std::vector<ir::Control> body = region.body;
      if (guards.empty() || place(body, guards, nullptr) != guards.size()) continue;
      region.body = std::move(body);
      for (const auto& [number, hole] : xfor.holes) {
        region.holes.push_back({number, hole.isGrain, hole.given, hole.level});
      }
    }
  }
}

std::string File::filled(const std::map<int, int64_t>& values) const {
  std::string text;
  size_t from = 0;
  for (const Xfor& xfor : xfors_) {
    for (const auto& [number, hole] : xfor.holes) {
      const std::optional<int64_t> value = values.contains(number) ? values.at(number) : hole.given;
      if (!value || (!values.contains(number) && hasBareHole(xfor))) continue;
      text.append(text_, from, hole.span.begin - from).append(std::to_string(*value));
      from = hole.span.end;
    }
  }
  return text.append(text_, from);
}

}  // namespace tunectl::xfor
