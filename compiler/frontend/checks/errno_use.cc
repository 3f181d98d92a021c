#include "compiler/frontend/checks/obstacles.h"

#include <fmt/core.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>

#include "compiler/frontend/facts/reach.h"
#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/values/body.h"

namespace tunectl::frontend {
namespace {

constexpr unsigned kDomain = 1;
constexpr unsigned kRange = 2;

unsigned errorsInDouble(llvm::StringRef name) {
  return llvm::StringSwitch<unsigned>(name)
      .Cases("sqrt", "acos", "asin", "acosh", "cos", "sin", "tan", "fmod", kDomain)
      .Cases("remainder", "ilogb", kDomain)
      .Cases("exp", "exp2", "expm1", "cosh", "sinh", "erfc", "hypot", "cabs", "atan2", kRange)
      .Cases("fdim", "ldexp", "scalbn", "nextafter", "carg", kRange)
      .Cases("log", "log2", "log10", "log1p", "pow", "atanh", "tgamma", kDomain | kRange)
      .Default(0);
}

/// The values that a library function may give `errno`.
unsigned errorsOf(llvm::StringRef name) {
  name.consume_front("__builtin_");
  const bool hasSuffix = name.ends_with("f") || name.ends_with("l");
  return errorsInDouble(name) | (hasSuffix ? errorsInDouble(name.drop_back()) : 0);
}

bool usesErrno(Program& program, const clang::FunctionDecl& function) {
  const clang::Stmt* body = function.getBody();
  const auto readsErrno = [](const clang::FunctionDecl* callee) {
    return callee->getName() == "__errno_location" || callee->getName() == "perror";
  };
  const auto isErrno = [](const RawToken& token) { return token.text == "errno"; };
  return std::ranges::any_of(program.textAt(function.getLocation())
                                 .tokensIn(program.spanOf(body->getSourceRange())),
                             isErrno) ||
         std::ranges::any_of(reachOf(function, {&body, 1}).all<clang::FunctionDecl>(), readsErrno);
}

size_t fallibleCallsIn(const std::vector<ir::Control>& body) {
  size_t count = 0;
  forEachNode(body, [&](const ir::Expr& node) {
    count += node->op == ir::Op::Call && errorsOf(node->name) != 0 ? 1 : 0;
  });
  return count;
}

}  // namespace

void requireSameErrno(Program& program, const Site& site, const ir::Region& region) {
  std::vector<const clang::CallExpr*> calls;
  unsigned errors = 0;
  for (const Reach::Node& node : reachOf(*site.function, site.statements).nodes) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(node.stmt);
    if (!call || errorsOf(libraryNameOf(*call)) == 0) continue;
    calls.push_back(call);
    errors |= errorsOf(libraryNameOf(*call));
  }
  // A call whose value goes unused is dropped, and its error with it.
  const bool keepsErrno =
      errors != (kDomain | kRange) && fallibleCallsIn(region.body) == calls.size();
  if (calls.empty() || keepsErrno || !usesErrno(program, *site.function)) return;
  refuse(calls[0]->getExprLoc(),
         fmt::format("'{}' uses errno, whose value depends on which calls like this one run, and "
                     "in what order",
                     site.function->getNameAsString()),
         "test the results with isfinite() instead");
}

}  // namespace tunectl::frontend
