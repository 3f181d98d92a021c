#include "compiler/codegen/vectors/tails.h"

#include <fmt/core.h>

namespace tunectl::codegen {
namespace {

using Kind = Stmt::Kind;
using Counts = std::map<std::string, int>;

/// Fewer nodes cost less than the mask of another branch.
constexpr int kLeastSaving = 12;

/// How often each variable is named, but for a declaration that gives it no value.
Counts mentionsIn(const Block& code) {
  Counts counts;
  visitExpressions(code, [&](const Expr& node) {
    if (node->op == Op::Variable) ++counts[node->name];
  });
  visitStatements(code, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Declare && !stmt.value) --counts[stmt.target->name];
  });
  return counts;
}

Counts declarationsIn(const Block& code) {
  Counts counts;
  visitStatements(code, [&](const Stmt& stmt) {
    if (stmt.kind == Kind::Declare) ++counts[stmt.target->name];
  });
  return counts;
}

/// The last statements of a block, after which the branch around it does nothing.
struct Tail {
  Block* block;
  ptrdiff_t start;

  Block code() const { return {block->begin() + start, block->end()}; }
};

void collectTails(Block& block, std::vector<Tail>& tails) {
  for (ptrdiff_t start = 0; start < std::ssize(block); ++start) tails.push_back({&block, start});
  if (block.empty() || block.back().kind != Kind::If) return;
  collectTails(block.back().body, tails);
  collectTails(block.back().otherwise, tails);
}

bool endsInOneOf(const Block& block, const std::vector<Tail>& tails) {
  return contains(tails, &block, &Tail::block) ||
         (!block.empty() && block.back().kind == Kind::If &&
          endsInOneOf(block.back().body, tails) && endsInOneOf(block.back().otherwise, tails));
}

class Sharer {
 public:
  explicit Sharer(Block code) : code_(std::move(code)) {}

  Block run() {
    share(code_);
    return code_;
  }

 private:
  /// Inner branches first, since each that has one tail left spares the next a flag.
  void share(Block& block) {
    for (ptrdiff_t i = std::ssize(block); i-- > 0;) {
      share(block[i].body);
      share(block[i].otherwise);
      const std::vector<Tail> copies =
          block[i].kind == Kind::If ? largestCopies(block[i]) : std::vector<Tail>();
      if (copies.empty()) continue;
      const Block shared = copies[0].code();
      const bool isAlways =
          endsInOneOf(block[i].body, copies) && endsInOneOf(block[i].otherwise, copies);
      const Expr flag = ir::variable(fmt::format("goes_on#{}", flags_++), Scalar::Int);
      for (const auto& [arm, start] : copies) {
        arm->resize(start);
        if (!isAlways) arm->push_back(assign(flag, integer(1, Scalar::Int)));
      }
      const Block after = isAlways ? shared : Block{ifThen(flag, shared)};
      block.insert(block.begin() + i + 1, after.begin(), after.end());
      if (!isAlways) block.insert(block.begin() + i, declare(flag, integer(0, Scalar::Int)));
    }
  }

  std::vector<Tail> largestCopies(Stmt& branch) const {
    if (branch.otherwise.empty() && (branch.body.empty() || branch.body.back().kind != Kind::If))
      return {};
    std::vector<Tail> tails;
    collectTails(branch.body, tails);
    collectTails(branch.otherwise, tails);
    const Counts everywhere = mentionsIn(code_);
    const Counts declared = declarationsIn({branch});
    // Only those that end alike are worth spelling out.
    const auto shapeOf = [](const Tail& tail) {
      const Stmt& first = (*tail.block)[tail.start];
      return std::tuple(std::ssize(*tail.block) - tail.start, first.kind, first.line);
    };
    std::map<std::string, std::vector<Tail>> alike;
    for (const Tail& tail : tails) {
      if (std::ranges::count(tails, shapeOf(tail), shapeOf) < 2) continue;
      if (const auto text = spelling(tail.code(), everywhere, declared))
        alike[*text].push_back(tail);
    }
    std::vector<Tail> best;
    int64_t most = kLeastSaving;
    for (const auto& [text, copies] : alike) {
      int64_t saving = 0;
      visitExpressions(copies[0].code(), [&](const Expr&) { saving += std::ssize(copies) - 1; });
      if (saving > most) std::tie(most, best) = std::tie(saving, copies);
    }
    return best;
  }

  /// The same for copies, whose own variables have other names. Nothing if it cannot be moved.
  std::optional<std::string> spelling(const Block& tail, const Counts& everywhere,
                                      const Counts& inBranch) const {
    const Counts own = mentionsIn(tail);
    const Counts declared = declarationsIn(tail);
    const auto staysBehind = [&](const auto& use) {
      return inBranch.contains(use.first) && !declared.contains(use.first);
    };
    if (std::ranges::any_of(own, staysBehind) ||
        hasStatement(tail, [](const Stmt& stmt) { return stmt.fold.has_value(); }))
      return std::nullopt;
    Counts numbers;
    return ir::toString(rewrite(tail, [&](const Expr& node) {
      const bool isOwn = node->op == Op::Variable && locals_.contains(node->name) &&
                         own.at(node->name) == everywhere.at(node->name);
      if (!isOwn) return node;
      const int number = numbers.try_emplace(node->name, numbers.size()).first->second;
      return ir::variable(fmt::format("{} {}", ir::spelling(node->type), number), node->type);
    }));
  }

  Block code_;
  Counts locals_ = declarationsIn(code_);
  int flags_ = 0;
};

}  // namespace

Block withTailsShared(const Block& code) { return Sharer(code).run(); }

}  // namespace tunectl::codegen
