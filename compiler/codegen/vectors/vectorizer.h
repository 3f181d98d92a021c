#pragma once

#include <span>

#include "compiler/codegen/vectors/registers.h"

namespace tunectl::codegen {

/// Computes expressions and makes assignments for `width` consecutive values of the counter `lane`,
/// from `first`. Values that are the same in all lanes stay scalars until they meet a vector.
class Vectorizer {
 public:
  /// One way of a branch, which is computed in all lanes and has effects in its own.
  struct Arm {
    std::shared_ptr<Arm> around;
    Expr condition;
    bool isTaken = true;        ///< Where the condition holds.
    std::map<int, Expr> masks;  ///< By the size of a lane.
    std::set<Expr> quiet;       ///< By identity, the values that are NaN in the other lanes.
    bool holdsAll = false;      ///< The other lanes will not read its variables again.
  };

  Vectorizer(const std::string& lane, Expr first, int width, Registers& registers)
      : lane_(lane), first_(std::move(first)), width_(width), registers_(registers) {}

  Vectorizer continuedIn(Registers& registers) const;
  Registers& registers() const { return registers_; }
  const std::string& lane() const { return lane_; }
  int width() const { return width_; }

  /// For assignments in which all that an arm reads is safe to load.
  void emit(std::span<const Stmt> code);
  /// Runs code lane by lane, in those of the present arm.
  void emitInTurn(const Block& code);

  /// From here on, an arm loads any other element under its mask.
  void loadUnmaskedOnly(ExprSet elements);
  /// The present arm; null where all lanes are active.
  std::shared_ptr<Arm> arm;
  /// All ones in the lanes that take it.
  Expr active(int bytes);

  /// Of a whole expression.
  Expr evaluate(const Expr& expr);
  void store(const Expr& element, const Expr& given);
  void setLocal(const std::string& name, const Expr& given);
  /// The same, but lanes outside the arm keep their values.
  void updateLocal(const std::string& name, const Expr& given);
  /// Null if it is not declared.
  Expr local(const std::string& name) const;

  Expr spread(const Expr& value);
  /// All ones in the lanes where the value is not zero.
  Expr mask(const Expr& value, int bytes);
  /// C's 0 or 1, from a mask of zeros and ones.
  Expr truthOf(const Expr& bits);
  /// The size of the lanes in which it was found.
  int bytesOfTest(const Expr& value) const;

 private:
  enum class Muffling : uint8_t { Needless, ByNan, ByZeros, BySkipping };
  static Muffling mufflingOf(const Expr& node);

  Expr value(const Expr& expr);
  Expr computed(const Expr& expr);
  Expr load(const Expr& element);
  Lanes lanesOfBound(const Expr& bound) const;
  Expr loadInArm(const Expr& element);
  Expr asRamp(const Expr& test);
  Expr ofCounters(const Expr& expr);
  Lanes lanesOf(const Expr& expr);
  Expr withDataBound(const Expr& expr);
  bool varies(const Expr& expr) const;
  Expr withArms(const Expr& branch);
  Expr lanesIn(Arm& one, int bytes);
  Expr muffled(const Expr& node, Muffling how);
  Expr widen(const Expr& node);
  Expr call(const Expr& node, const Expr& only = nullptr);
  Expr byFormula(const Expr& node);
  Expr withSign(const Expr& call);
  int bytesOfMask(const Expr& node) const;
  Expr blend(const Expr& condition, const Expr& whenTrue, const Expr& whenFalse);

  const std::string& lane_;
  Expr first_;
  int width_;
  Registers& registers_;
  std::map<std::string, Expr> locals_;
  std::map<Expr, Expr> masks_;  ///< By identity.
  ExprSet certain_;             ///< In the present statement, or all the code that has masks.
  bool hasMasks_ = false;
  /// What arms of the present expression have computed. It serves the arms inside them too.
  std::map<Expr, std::pair<std::shared_ptr<Arm>, Expr>, ir::ExprLess> inArms_;
  std::span<const Stmt> ahead_;                  ///< The present statement, and those after it.
  std::map<Expr, Expr, ir::ExprLess> gathered_;  ///< Elements that came with a neighbour.
};

}  // namespace tunectl::codegen
