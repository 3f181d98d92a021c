#include "compiler/frontend/sites.h"

#include <fmt/core.h>
#include <llvm/Support/SaveAndRestore.h>

#include <algorithm>

#include "compiler/frontend/checks/build_checks.h"
#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/placement.h"
#include "compiler/frontend/facts/refusal.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/model/obstacle.h"

namespace tunectl::frontend {
namespace {

/// A statement of a block, with the pragmas before it.
struct Item {
  const clang::Stmt* stmt;
  Span span;
  unsigned limit;  ///< Where the code after it starts: inside `span` if they share a macro.

  SourceLocation place() const { return withoutAttributes(*stmt).getBeginLoc(); }
};
using Items = std::span<const Item>;

class Finder {
 public:
  Finder(Program& program, const FunctionDecl& function) : program_(program), function_(function) {}

  Findings run() {
    const Item body = itemOf(*function_.getBody(), ~0U);
    if (function_.isConstexpr() && hasLoop(body)) {
      note({function_.getLocation(), "a constexpr function could not call tuned loops",
            "tune the function that calls it"},
           body);
    } else {
      descend(body);
    }
    return std::move(found_);
  }

 private:
  Item itemOf(const clang::Stmt& stmt, unsigned limit) {
    return {
        &stmt, {program_.prefixOf(stmt).begin, endOf(program_, withoutAttributes(stmt))}, limit};
  }

  bool isInMainFile(const clang::Stmt& stmt) const {
    return program_.isInMainFile(stmt.getBeginLoc()) && program_.isInMainFile(stmt.getEndLoc());
  }

  bool hasLoop(const Item& item) { return program_.effectsOf(item.stmt).loopDepth > 0; }

  /// Whether a marked part holds the whole span. An unmarked function is one part.
  bool isMarked(Span span) const {
    return marked_.empty() || llvm::any_of(marked_, [&](const MarkedPart& part) {
             return part.first.begin <= span.begin && span.end <= part.first.end;
           });
  }

  /// The arms of a branch get regions of their own, so that neither needs the other's sizes.
  bool canJoin(const Item& item) {
    const clang::Stmt& stmt = withoutAttributes(*item.stmt);
    const bool holdsNests = isa<clang::IfStmt, clang::SwitchStmt>(stmt) && hasLoop(item);
    return !holdsNests &&
           !isa<clang::LabelStmt, clang::SwitchCase, clang::ReturnStmt, clang::CXXTryStmt>(stmt) &&
           program_.prefixOf(stmt).role <= PragmaRole::ParallelFor && isMarked(item.span);
  }

  /// Whether nothing between the two must stay between them.
  bool areAdjacent(const Item& a, const Item& b) const {
    const auto separates = [](const Directive& directive) {
      return directive.kind == Directive::Kind::Include ||
             (directive.kind == Directive::Kind::Pragma &&
              roleOf(directive) > PragmaRole::ParallelFor);
    };
    return text_.groupAt(a.span.end) == text_.groupAt(b.span.begin) &&
           std::ranges::none_of(text_.directivesIn({a.span.end, b.span.begin}), separates) &&
           !mayBeSteered(a) && !mayBeSteered(b);
  }

  /// Whether another build puts an `if`, a loop or a brace just before it. Braces around this and
  /// a neighbour would then change even what the original loops do.
  bool mayBeSteered(const Item& item) const {
    return llvm::any_of(text_.skippedRunsIn(text_.gapBefore(item.span.begin)), steersControl);
  }

  void search(Items items) {
    while (!items.empty()) {
      if (!canJoin(items[0])) {
        descend(items[0]);
        items = items.subspan(1);
        continue;
      }
      size_t count = 1;
      for (int nests = hasLoop(items[0]); count < items.size() && nests < kMaxRegionNests;
           ++count) {
        if (!canJoin(items[count]) || !areAdjacent(items[count - 1], items[count])) break;
        nests += hasLoop(items[count]);
      }
      searchRun(items.first(count));
      items = items.subspan(count);
    }
  }

  void searchRun(Items items) {
    while (!items.empty() && !hasLoop(items.front())) items = items.subspan(1);
    while (!items.empty() && !hasLoop(items.back())) items = items.first(items.size() - 1);
    if (items.empty() || isFull(items[0])) return;
    size_t culprit = items.size();
    try {
      BoundRegion made = regionOf(siteOf(items));
      const std::optional<Diagnostic> obstacle = model::obstacleToInspecting(made.region);
      if (!obstacle) return found_.regions.push_back(std::move(made));
      if (items.size() == 1) return descend(items[0], note(*obstacle));
      culprit =
          indexOf(items, true, [&](const Item& item) { return holds(item, obstacle->location); });
    } catch (const Refusal& refusal) {
      if (items.size() == 1) return descend(items[0], note(refusal, items[0]));
      culprit = indexOf(items, refusal.statement, &Item::stmt);
    }
    const size_t cut = culprit == items.size() ? items.size() / 2 : std::max<size_t>(culprit, 1);
    searchRun(items.first(cut));
    searchRun(items.subspan(cut));
  }

  bool holds(const Item& item, const Location& location) const {
    return locate(program_.sources, item.place()).line <= location.line &&
           location.line <= locate(program_.sources, item.stmt->getEndLoc()).line;
  }

  bool isFull(const Item& item) {
    if (std::ssize(found_.regions) < kMaxFunctionRegions) return false;
    if (!std::exchange(overflowed_, true)) {
      const auto cause =
          fmt::format("the function has more than the limit of {} regions", kMaxFunctionRegions);
      note({{}, cause, "mark those that matter with #pragma scop and #pragma endscop"}, item);
    }
    return true;
  }

  /// Throws Refusal unless braces can go around the statements.
  Site siteOf(Items items) {
    const Span span{items.front().span.begin, items.back().span.end};
    if (!program_.startsItsText(items[0].place()) || span.end > items.back().limit) {
      refuse({}, "these loops share a macro with other code",
             "give them a macro or a function of their own");
    }
    if (text_.groupAt(span.begin) != text_.groupAt(span.end)) {
      refuse({}, "these loops start and end under different #if lines");
    }
    const auto after = text_.tokensIn({span.end, ~0U});
    if (!after.empty() && after[0].skipped && after[0].text == "else") {
      refuse(text_.placeOf(after[0].begin), "in another build, this else continues the loops",
             "put braces around their body");
    }
    Site site{program_,     &function_,     {}, span, text_.placeOf(span.begin),
              loopsAround_, constructBegin_};
    for (const Item& item : items) {
      if (const auto* declarations = dyn_cast<clang::DeclStmt>(item.stmt))
        requireLocalTo(span, *declarations);
      site.statements.push_back(item.stmt);
    }
    return site;
  }

  /// The braces would end the scope of what the statement declares.
  void requireLocalTo(Span span, const clang::DeclStmt& declarations) {
    for (const clang::Decl* decl : declarations.decls()) {
      const auto* variable = dyn_cast<VarDecl>(decl);
      if (variable && !isa<clang::DecompositionDecl>(variable) &&
          program_.usageOf(function_).isNamedOnlyIn(span, *variable) &&
          hasIdleDestructor(variable->getType()))
        continue;
      throw Refusal{decl->getLocation(), "the loops run inside this declaration",
                    "declare the variable first, and then assign it", &declarations};
    }
  }

  Diagnostic note(const Refusal& refusal, const Item& item) {
    const SourceLocation place = refusal.place.isValid() ? refusal.place : item.place();
    return note({locate(program_.sources, place), refusal.cause, refusal.remedy});
  }

  Diagnostic note(const Diagnostic& note) {
    const bool isKnown = std::ranges::any_of(found_.notes, [&](const Diagnostic& known) {
      return known.cause == note.cause && known.location.line == note.location.line;
    });
    if (!isKnown) found_.notes.push_back(note);
    return note;
  }

  void leave(const Item& loop, const Diagnostic& obstacle) {
    if (!loopsAround_.empty()) return;
    try {
      const Span span = siteOf({&loop, 1}).span;
      found_.leftLoops.push_back({span.begin, span.end, obstacle});
    } catch (const Refusal&) {
      return;  // It has no place of its own in the text.
    }
  }

  Diagnostic whyNotTried(const Item& loop, const Prefix& prefix) const {
    if (isMarked(loop.span) && prefix.strictest) {
      return {locate(program_.sources, prefix.strictest->place), mustStay(*prefix.strictest)};
    }
    return {locate(program_.sources, loop.place()), "it lies outside the function's #pragma scop"};
  }

  void searchIn(const clang::Stmt* stmt, unsigned limit) {
    if (!stmt || isa<clang::NullStmt>(stmt) || !isInMainFile(*stmt)) return;
    const Item item = itemOf(*stmt, limit);
    // A block is searched by its statements, so that a region need not take all of them.
    isa<clang::CompoundStmt>(stmt) ? descend(item) : search({&item, 1});
  }

  void descend(const Item& item, const std::optional<Diagnostic>& obstacle = std::nullopt) {
    if (!hasLoop(item)) return;
    const clang::Stmt& stmt = withoutAttributes(*item.stmt);
    const Prefix prefix = program_.prefixOf(stmt);
    const llvm::SaveAndRestore depth(depth_, depth_ + 1);
    if (depth_ > kMaxStatementDepth) {
      note({{}, tooDeep("statements are", kMaxStatementDepth)}, item);
      return;
    }
    if (prefix.role == PragmaRole::Foreign) {
      note({prefix.strictest->place, "these loops run on another device"}, item);
      return;
    }
    const llvm::SaveAndRestore construct(
        constructBegin_, prefix.role == PragmaRole::Hint ? constructBegin_ : item.span.begin);
    if (const auto* block = dyn_cast<clang::CompoundStmt>(&stmt)) {
      descendBlock(*block);
    } else if (const auto loop = loopPartsOf(stmt)) {
      const size_t regions = found_.regions.size();
      leave(item, obstacle ? *obstacle : whyNotTried(item, prefix));
      descendLoop(*loop, item, prefix.collapsed);
      if (prefix.role == PragmaRole::Construct && found_.regions.size() == regions &&
          isMarked(item.span)) {
        note({prefix.strictest->place, mustStay(*prefix.strictest),
              "only the loops inside it can be tuned"},
             item);
      }
    } else if (const auto* branch = dyn_cast<clang::IfStmt>(&stmt)) {
      searchIn(branch->getThen(),
               branch->getElse() ? program_.offsetOf(branch->getElseLoc()) : item.limit);
      searchIn(branch->getElse(), item.limit);
    } else if (const auto* attempt = dyn_cast<clang::CXXTryStmt>(&stmt)) {
      searchIn(attempt->getTryBlock(), item.limit);
    } else if (isa<clang::SwitchStmt, clang::SwitchCase, clang::LabelStmt>(stmt)) {
      searchIn(partsOf(stmt).back(), item.limit);
    }
  }

  void descendBlock(const clang::CompoundStmt& block) {
    std::vector<Item> items;
    unsigned limit = program_.offsetOf(block.getRBracLoc());
    for (const clang::Stmt* child : llvm::reverse(block.body())) {
      // The element of a range-for is declared in the loop's head.
      const bool isElement =
          llvm::any_of(declaredBy(child), std::mem_fn(&VarDecl::isCXXForRangeDecl));
      if (isa<clang::NullStmt>(child) || isElement || !isInMainFile(*child)) continue;
      items.push_back(itemOf(*child, limit));
      limit = program_.offsetOf(items.back().place());
    }
    std::ranges::reverse(items);
    search(items);
  }

  /// A pragma binds `bound` perfectly nested loops, which nothing may come between.
  void descendLoop(const LoopParts& loop, const Item& item, int bound) {
    const unsigned repeated =
        loop.init ? program_.offsetOf(loop.init->getEndLoc()) + 1 : item.span.begin;
    loopsAround_.push_back({repeated, item.span.end});
    const auto* ending = dyn_cast<clang::DoStmt>(loop.loop);
    const unsigned limit = ending ? program_.offsetOf(ending->getWhileLoc()) : item.limit;
    const clang::Stmt* inner = loop.body->IgnoreContainers();
    if (bound == 1) {
      searchIn(loop.body, limit);
    } else if (const auto next = loopPartsOf(*inner)) {
      descendLoop(*next, itemOf(*inner, limit), bound - 1);
    }
    loopsAround_.pop_back();
  }

  Program& program_;
  const FunctionDecl& function_;
  const SourceText& text_ = program_.textAt(function_.getLocation());
  const std::vector<MarkedPart> marked_ = markedPartsOf(program_, function_);
  Findings found_;
  std::vector<Span> loopsAround_;
  unsigned constructBegin_ = 0;
  int depth_ = 0;
  bool overflowed_ = false;
};

}  // namespace

std::vector<MarkedPart> markedPartsOf(Program& program, const FunctionDecl& function) {
  const Span body = program.spanOf(function.getBody()->getSourceRange());
  std::vector<MarkedPart> parts;
  const Directive* open = nullptr;
  const auto fail = [&](const Directive& marker, const char* cause) {
    throw InputError({locate(program.sources, marker.place), cause,
                      "put one #pragma scop before the loops, and one #pragma endscop after them"});
  };
  for (const Directive& directive : program.textAt(function.getLocation()).directivesIn(body)) {
    if (directive.kind != Directive::Kind::Pragma || directive.skipped) continue;
    if (roleOf(directive) == PragmaRole::BeginMarker) {
      if (open) fail(directive, "this #pragma scop lies inside another");
      open = &directive;
    } else if (roleOf(directive) == PragmaRole::EndMarker) {
      if (!open) fail(directive, "this #pragma endscop has no #pragma scop");
      parts.emplace_back(Span{open->span.end, directive.span.begin}, open->place);
      open = nullptr;
    }
  }
  if (open) fail(*open, "this #pragma scop has no #pragma endscop in its function");
  return parts;
}

Findings findRegions(Program& program, const FunctionDecl& function) {
  return Finder(program, function).run();
}

}  // namespace tunectl::frontend
