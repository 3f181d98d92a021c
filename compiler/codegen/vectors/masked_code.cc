#include "compiler/codegen/vectors/masked_code.h"

#include "compiler/codegen/vectors/bits.h"
#include "compiler/codegen/vectors/masks.h"

namespace tunectl::codegen {
namespace {

using Arm = Vectorizer::Arm;
using Kind = Stmt::Kind;
using Values = std::map<std::string, Expr>;

/// Whether the code has such a jump of the loop around it.
bool jumps(std::span<const Stmt> code, Kind kind) {
  return std::ranges::any_of(code, [&](const Stmt& stmt) {
    return stmt.kind == kind ||
           (stmt.kind == Kind::If && (jumps(stmt.body, kind) || jumps(stmt.otherwise, kind)));
  });
}

int widestTestIn(const Stmt& loop) {
  int bytes = 1;
  ir::visitExpressions({loop}, [&](const Expr& node) {
    const Scalar type = isComparison(node->op) ? node->operands[0]->type : node->type;
    if (type != Scalar::Index && !isTruthValue(node->op)) bytes = std::max(bytes, sizeOf(type));
  });
  return bytes;
}

/// One vector's way through a loop.
///
/// A variable has two forms. Inside the loop, lanes that have left may hold anything, so that no
/// blend lengthens the chain from one iteration to the next, and a counter can stay a scalar. The
/// other form has the value with which each lane left. Compilers drop it where nothing reads it.
class Round {
 public:
  Round(const Stmt& loop, Vectorizer& lanes)
      : lanes_(lanes),
        outside_(lanes.arm),
        bytes_(widestTestIn(loop)),
        skips_(jumps(loop.body, Kind::Continue)),
        stillIn_(lanes.registers().declareVariable(lanes.active(bytes_), "live")),
        live_(stillIn_) {
    NameSet declared;
    ir::visitStatements({loop}, [&](const Stmt& stmt) {
      if (!stmt.target || stmt.target->op != Op::Variable) return;
      const std::string& name = stmt.target->name;
      if (stmt.kind == Kind::Declare) declared.insert(name);
      if (declared.contains(name) || inner_.contains(name)) return;
      const Expr value = lanes.local(name);
      const Expr wide = lanes.spread(value);
      inner_[name] = lanes.registers().declareVariable(counts(loop, name) ? value : wide, name);
      outer_[name] = lanes.registers().declareVariable(wide, name);
    });
    onLeaving_ = outer_;
    for (const auto& [name, variable] : inner_) lanes.setLocal(name, variable);
  }

  /// Returns the lanes that go on.
  Expr test(const Expr& condition) {
    resume();
    live_ = running_ =
        bound(binary(Op::BitAnd, live_, lanes_.mask(lanes_.evaluate(condition), bytes_)));
    resume();
    return live_;
  }

  void jump(Kind kind) {
    const Expr leaving = lanes_.active(bytes_);
    running_ = bound(without(running_, leaving));
    if (kind == Kind::Break) live_ = skips_ ? bound(without(live_, leaving)) : running_;
  }

  /// What follows a jump is for the lanes that have not taken it.
  void passJump() {
    const bool holdsAll = lanes_.arm->holdsAll && !skips_;
    lanes_.arm = std::make_shared<Arm>(Arm{.around = holdsAll ? nullptr : lanes_.arm,
                                           .condition = lanes_.truthOf(running_),
                                           .holdsAll = holdsAll});
  }

  void advance() { resume(); }

  void noteAssignment(const std::string& name, const Expr& given) {
    if (!onLeaving_.contains(name)) return;
    Expr& kept = onLeaving_.at(name);
    kept = bound(merged(lanes_.active(sizeOf(kept->type)), lanes_.spread(given), kept));
  }

  /// The assignments that end an iteration.
  Block handOver() {
    Block code = {assign(stillIn_, live_)};
    for (const auto& [name, variable] : inner_) {
      // All are read before any is assigned, since one may pass to another.
      const Expr next =
          variable->lanes > 1 ? lanes_.spread(lanes_.local(name)) : lanes_.local(name);
      code.push_back(assign(variable, lanes_.registers().declareVariable(next, name)));
      code.push_back(assign(outer_.at(name), onLeaving_.at(name)));
    }
    return code;
  }

  /// Returns the variables that the loop may have changed.
  const Values& leave() {
    lanes_.arm = outside_;
    for (const auto& [name, variable] : outer_) lanes_.setLocal(name, variable);
    return outer_;
  }

 private:
  /// Whether it starts the same in all lanes, and each iteration adds the same constant to it.
  bool counts(const Stmt& loop, const std::string& name) const {
    const auto assigns = [&](const Stmt& stmt) { return stmt.target && stmt.target->name == name; };
    const auto isOther = [&](const Stmt& stmt) {
      if (!assigns(stmt)) return ir::hasStatement({stmt}, assigns);
      const Expr& sum = stmt.value;
      return (sum->op != Op::Add && sum->op != Op::Subtract) ||
             !same(sum->operands[0], stmt.target) || sum->operands[1]->op != Op::Integer;
    };
    return lanes_.local(name)->lanes == 1 && std::ranges::none_of(loop.otherwise, isOther) &&
           (skips_ ? !hasStatement(loop.body, assigns) : std::ranges::none_of(loop.body, isOther));
  }

  Expr bound(const Expr& value) { return lanes_.registers().bind(value); }

  void resume() {
    lanes_.arm = std::make_shared<Arm>(Arm{.condition = lanes_.truthOf(live_), .holdsAll = true});
  }

  Vectorizer& lanes_;
  std::shared_ptr<Arm> outside_;
  int bytes_;   ///< Of a lane of its masks.
  bool skips_;  ///< It has a `continue`.
  Expr stillIn_;
  Expr live_;     ///< The lanes that have not left, at this point of an iteration.
  Expr running_;  ///< Those of them that have not skipped the rest of it either.
  Values inner_;
  Values outer_;
  Values onLeaving_;  ///< What `outer_` is to be, at this point of an iteration.
};

class Lockstep {
 public:
  explicit Lockstep(std::span<Vectorizer> vectors) : vectors_(vectors) {}

  void emit(const Block& code) {
    const auto around = mapped(vectors_, &Vectorizer::arm);
    for (const Stmt& stmt : code) {
      if (stmt.kind == Kind::Break || stmt.kind == Kind::Continue) {
        for (Round& round : rounds_) round.jump(stmt.kind);
        break;
      }
      if (stmt.kind == Kind::Scope) {
        for (Vectorizer& lanes : vectors_) lanes.emitInTurn(stmt.body);
        continue;
      }
      stmt.target ? assignment(stmt) : stmt.kind == Kind::If ? branch(stmt) : loop(stmt);
      if (!jumps({&stmt, 1}, Kind::Break) && !jumps({&stmt, 1}, Kind::Continue)) continue;
      for (Round& round : rounds_) round.passJump();
    }
    for (size_t i = 0; i < vectors_.size(); ++i) vectors_[i].arm = around[i];
  }

 private:
  void assignment(const Stmt& stmt) {
    const Expr& target = stmt.target;
    for (size_t i = 0; i < vectors_.size(); ++i) {
      Vectorizer& lanes = vectors_[i];
      const Expr given = stmt.value ? lanes.evaluate(stmt.value) : ir::number(0, target->type);
      if (target->op == Op::Element) {
        lanes.store(target, given);
      } else if (stmt.kind == Kind::Declare) {
        lanes.setLocal(target->name, given);
      } else {
        lanes.updateLocal(target->name, given);
        if (!rounds_.empty()) rounds_[i].noteAssignment(target->name, lanes.local(target->name));
      }
    }
  }

  void branch(const Stmt& stmt) {
    std::vector<Expr> conditions;
    for (Vectorizer& lanes : vectors_) conditions.push_back(lanes.evaluate(stmt.value));
    for (const bool isTaken : {true, false}) {
      for (size_t i = 0; i < vectors_.size(); ++i)
        vectors_[i].arm = std::make_shared<Arm>(Arm{vectors_[i].arm, conditions[i], isTaken});
      emit(isTaken ? stmt.body : stmt.otherwise);
      for (Vectorizer& lanes : vectors_) lanes.arm = lanes.arm->around;
    }
  }

  void loop(const Stmt& stmt) {
    Lockstep inside(vectors_);
    for (Vectorizer& lanes : vectors_) inside.rounds_.emplace_back(stmt, lanes);
    Registers& registers = vectors_[0].registers();
    registers.emitEndlessLoop([&] { inside.iteration(stmt, registers); });
    for (size_t i = 0; i < vectors_.size(); ++i) {
      for (const auto& [name, value] : inside.rounds_[i].leave()) {
        if (!rounds_.empty()) rounds_[i].noteAssignment(name, value);
      }
    }
  }

  void iteration(const Stmt& loop, Registers& registers) {
    Expr any;
    for (Round& round : rounds_) {
      const Expr live = round.test(loop.value);
      any = any ? binary(Op::BitOr, any, live) : live;
    }
    registers.emitOpaque(ifThen(unary(Op::Not, anyIn(registers.bind(any))), {{Kind::Break}}));
    emit(loop.body);
    for (Round& round : rounds_) round.advance();
    emit(loop.otherwise);
    for (Round& round : rounds_) {
      for (const Stmt& stmt : round.handOver()) registers.emitOpaque(stmt);
    }
  }

  std::span<Vectorizer> vectors_;
  std::vector<Round> rounds_;  ///< Of the nearest loop, for each vector.
};

}  // namespace

void emitMasked(const Block& code, std::span<Vectorizer> vectors) { Lockstep(vectors).emit(code); }

}  // namespace tunectl::codegen
