// What `errno` lets a program notice of the order of calls.

#include "compiler/frontend/checks/obstacles.h"

#include <fmt/core.h>
#include <llvm/ADT/StringSwitch.h>

#include <algorithm>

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

bool usesErrno(const Site& site) {
  const clang::Stmt* body = site.function->getBody();
  const auto readsErrno = [](const FunctionDecl* callee) {
    return nameOf(*callee) == "__errno_location" || nameOf(*callee) == "perror";
  };
  return std::ranges::count(site.text.tokensIn(site.body), "errno", &RawToken::text) > 0 ||
         std::ranges::any_of(reachOf(*site.function, {&body, 1}).all<FunctionDecl>(), readsErrno);
}

}  // namespace

void requireSameErrno(const Site& site, const ir::Region& region) {
  std::vector<const clang::CallExpr*> calls;
  unsigned errors = 0;
  for (const Reach::Node& node : site.reach().nodes) {
    const auto* call = dyn_cast<clang::CallExpr>(node.stmt);
    if (!call || errorsOf(libraryNameOf(*call)) == 0) continue;
    calls.push_back(call);
    errors |= errorsOf(libraryNameOf(*call));
  }
  // A call whose value goes unused is dropped, and its error with it.
  const auto kept = llvm::count_if(nodesOf(region.body), [](const Expr& node) {
    return node->op == Op::Call && errorsOf(node->name) != 0;
  });
  const bool keepsErrno = errors != (kDomain | kRange) && kept == std::ssize(calls);
  if (calls.empty() || keepsErrno || !usesErrno(site)) return;
  refuse(calls[0]->getExprLoc(),
         fmt::format("'{}' uses errno, whose value depends on which calls like this one run, and "
                     "in what order",
                     *site.function),
         "test the results with isfinite() instead");
}

}  // namespace tunectl::frontend
