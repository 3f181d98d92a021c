#pragma once

#include "compiler/ir/kernel.h"
#include "compiler/xfor/cursor.h"
#include "compiler/xfor/syntax.h"

namespace tunectl::xfor {

/// The plain C that an xfor can become.
struct Form {
  /// For the front end: each body appears once, under a test of its whole domain. Otherwise tests
  /// are hoisted out of the innermost loops.
  bool isForModel = false;
  /// The nests run one after another, whatever their offsets.
  bool isInSequence = false;
};

/// Where a body goes among the others, and the place of the test that guards it in the model's
/// form.
struct GuardedPlacement {
  Location guard;
  ir::Placement placement;
};

/// What translating needs to know of the file.
struct Context {
  const std::string& text;
  const std::set<std::string>& macros;
  const Locator& locator;
};

/// A part of the file with these xfors in it replaced. An xfor with a bare `?` is always in
/// sequence. Throws InputError.
std::string translate(Span part, const std::vector<Xfor>& xfors,
                      const std::function<Form(const Xfor&)>& formOf, const Context& context);

/// For each body of an xfor as it is translated in that form for the model.
std::vector<GuardedPlacement> placementsOf(const Xfor& xfor, bool isInSequence,
                                           const Context& context);

bool hasBareHole(const Xfor& xfor);

/// A directive that makes the next line count as the one at this place, and blanks up to its
/// column.
std::string resumingAt(const Location& place);

}  // namespace tunectl::xfor
