// Translator: operands and arguments that a compiler may evaluate in any order.

#include <fmt/core.h>

#include "compiler/frontend/memory/paths.h"
#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {
namespace {

/// Whatever their subscripts. Different roots count as different memory: where they overlap after
/// all, the guard sends the call to the original loops.
bool mayOverlap(const Place& a, const Place& b) {
  const auto isSameStep = [](const Place::Step& x, const Place::Step& y) {
    return x.kind == y.kind && x.field == y.field;
  };
  const auto [restOfA, restOfB] = std::ranges::mismatch(a.steps, b.steps, isSameStep);
  const auto leadsOut = [](const Place::Step& step) {
    return step.kind == Place::Step::Kind::Pointee;
  };
  return a.root.text == b.root.text && a.root.instance == b.root.instance &&
         (restOfA == a.steps.end() || restOfB == b.steps.end()) &&
         std::none_of(restOfA, a.steps.end(), leadsOut) &&
         std::none_of(restOfB, b.steps.end(), leadsOut);
}

}  // namespace

void Translator::touch(const Place& place, bool isWrite) {
  if (unordered_ > 0) touches_.push_back({place, isWrite, calls_});
}

void Translator::inAnyOrder(const clang::Expr& whole, size_t count,
                            llvm::function_ref<void(size_t)> evaluate) {
  if (unordered_ == 0) touches_.clear();
  const SaveAndRestore inside(unordered_, unordered_ + 1);
  const size_t first = touches_.size();
  // Two operands may touch one element only if one of them does so in a call. So the subscripts of
  // other accesses must differ.
  const auto clash = [&](const Touch& a, const Touch& b) {
    return (std::max(a.calls, b.calls) > calls_ || a.place.isVariable()) &&
           mayOverlap(a.place, b.place);
  };
  for (size_t i = 0; i < count; ++i) {
    const size_t own = touches_.size();
    evaluate(i);
    const auto earlier = std::span(touches_).subspan(first, own - first);
    const auto later = std::span(touches_).subspan(own);
    for (const auto& [writes, others] : {std::pair(earlier, later), std::pair(later, earlier)}) {
      for (const Touch& write : writes) {
        if (!write.isWrite || llvm::none_of(others, std::bind_front(clash, std::cref(write))))
          continue;
        refuse(
            whole.getExprLoc(),
            fmt::format("one of these {} changes '{}' while another uses it, in an order that "
                        "is up to the compiler",
                        calleeOf(&whole) ? "arguments" : "operands", shownNameAt(write.place, 0)),
            "compute them into variables first, one statement each");
      }
    }
  }
}

void Translator::inAnyOrder(const clang::Expr& whole, llvm::function_ref<void()> first,
                            llvm::function_ref<void()> second) {
  inAnyOrder(whole, 2, [&](size_t i) { i == 0 ? first() : second(); });
}

}  // namespace tunectl::frontend
