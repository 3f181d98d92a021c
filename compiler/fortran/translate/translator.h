#pragma once

// Writes Fortran's statements as C with the same meaning, which the front end for C then reads.

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compiler/fortran/text/refusal.h"
#include "compiler/fortran/translate/types.h"
#include "compiler/fortran/translate/variables.h"

namespace tunectl::fortran {

/// A position in an array expression, from 0 in each dimension.
using Position = std::vector<Index>;

/// C that can be an operand as it stands.
struct Value {
  std::string real;
  std::string imaginary;
};

/// A subscript, or a component, on the way to an element.
struct Step {
  std::string component;
  Index start;  ///< From 0.
  bool isRange = false;
  // Of a range.
  Index stride = 1;
  Index lower = 1;  ///< What its first element is called.
  std::optional<Index> count;
  Dimension* whole = nullptr;               ///< The variable's, if `count` is its extent.
  std::function<Index(const Index&)> pick;  ///< For a vector of subscripts, in place of the stride.
};

/// A variable, or a part of one.
struct View {
  Variable* variable;
  Type type;
  std::vector<Step> steps;

  std::vector<Step*> ranges();
};

/// An expression. All that is the same for its elements has been worked out.
struct Operand {
  struct Read {
    View view;
    bool isInStep = true;  ///< Each element of the expression reads its own of the view.
  };

  Type type;
  std::vector<Index> shape;
  /// May write statements that must come before the value.
  std::function<Value(const Position&)> at;
  std::vector<Read> reads;  ///< Of arrays.
};

/// The passage's own procedure, or one call that is inlined.
struct Frame {
  int procedure;
  Frame* caller = nullptr;
  int depth = 0;
  std::map<int, View> views;    ///< By symbol, as are the next two.
  std::map<int, Index> values;  ///< Of integers that cannot be assigned.
  /// For a dummy of a derived type: the caller's node, whose components are variables.
  std::map<int, int> substitutes;
  std::string declarations;
  std::string reliedOn;  ///< C whose variables must not change during the call.
  std::string returnLabel;

  // For the reference, by node.
  std::map<int, const Variable*> variables;
  std::map<int, const Frame*> callees;
};

class Translator {
 public:
  /// Throws Refusal.
  Translator(const Program& program, int procedure, Statements run);

  /// With `/*<N*/` and `/*>N*/` around each of the procedure's own statements.
  const std::string& code() const { return body_; }
  const Variables& variables() const { return variables_; }
  const Frame& root() const { return frames_.front(); }
  /// By statement.
  const std::map<int, std::set<std::string>>& written() const { return written_; }
  /// By loop: the clauses of its `parallel do`, each with its variables.
  using Clauses = std::vector<std::pair<std::string, std::vector<const Variable*>>>;
  const std::map<int, Clauses>& parallelLoops() const { return parallelLoops_; }
  /// In the user's text: the constants have the values that they were taken to have.
  const std::set<std::string>& conditions() const { return conditions_; }
  std::set<int> inlinedProcedures() const;
  int storeCount() const { return static_cast<int>(log_.size()); }
  /// Whether its bits are those of a build that does not optimise for size.
  bool assumesSpeed() const { return isOptimisedForSpeed_; }

 private:
  // statements.cc
  void emit(std::string statement) { code_.push_back(std::move(statement)); }
  /// What `write` emits, as one statement.
  std::string captured(const std::function<void()>& write);
  std::string listOf(Statements statements);
  std::string blockOf(Statements statements) { return "{ " + listOf(statements) + " }"; }
  std::string statementOf(int number);
  void write(int number, const Statement& statement);
  void writeBranch(const Statement& branch);
  void writeBlock(const Statement& block);
  void writeJump(const Statement& jump);
  std::string labelFor(int label);
  void require(const std::string& condition, bool isOfElement = false);
  /// Whether anything that the C names has been assigned since the log had this length.
  bool isSpoilt(const std::string& code, size_t since) const;

  // loops.cc
  struct Loop {
    std::string name;
    std::string exitLabel;
    std::string cycleLabel;
  };
  struct Counted {
    std::string variable;
    Index first;
    Index last;
    Index step;
  };
  void writeLoop(const Statement& loop, const std::function<std::string(const std::string&)>& head);
  void writeDo(int number, const Statement& loop);
  void writeWhile(const Statement& loop);
  void writeConcurrent(const Statement& loop);
  void writeForall(const Statement& loop);
  void writeForallAssignment(const Statement& loop, const std::vector<Counted>& indices,
                             int number);
  std::vector<Counted> bindIndices(const Statement& loop);
  std::string maskedNest(const Statement& loop, const std::vector<Counted>& indices,
                         const std::function<void()>& body);
  std::string pragmaOf(int number, const Statement& loop, size_t since);

  // arrays.cc
  struct Masked;
  void writeAssignment(const Statement& assignment);
  void writeSweep(const Statement& statement);
  Masked prepare(const Statement& statement, std::vector<Index>& shape);
  void writeElement(const Masked& masked, const Position& position);
  void writeThroughCopy(const Masked& masked, const std::vector<Index>& shape);
  /// Loops over a shape, backwards in the dimensions that are named.
  std::string sweep(const std::vector<Index>& shape,
                    const std::function<void(const Position&)>& body,
                    const std::set<size_t>& backwards = {});
  View temporary(const std::string& name, const Type& type, const std::vector<Index>& shape);
  void store(const View& target, const Position& position, const Value& value);
  void conform(std::vector<Index>& shape, const std::vector<Index>& other, bool isTested = false);

  // places.cc
  struct Part {
    Frame* frame;
    int node;
    int element = 0;  ///< The node that gives it subscripts.
  };
  std::vector<Part> partsOf(int node, Frame& frame) const;
  const Symbol& symbolOf(const Part& part) const;
  bool isOfHost(const Part& root) const;
  /// How many parts at the start only lead to a component.
  size_t leadingParts(const std::vector<Part>& parts) const;
  View viewOf(int node);
  View ownVariable(int symbol);
  Variable& hostVariable(std::span<const Part> parts);
  std::string nameInHost(const Part& root, Variable& variable) const;
  void describeShape(Variable& array);
  View wholeOf(Variable& variable) const;
  View tableOf(const std::string& name, const tree::Constant& value, const Type& type,
               const std::vector<std::pair<int64_t, int64_t>>& bounds);
  void subscript(View& view, const Node& element);
  void checkBound(const Step& range, const Index& offset, const std::string& unless = "");
  static Index countOf(const Step& range);
  Value elementOf(const View& view, const Position& position);
  Operand operandOf(View view);

  // expressions.cc
  Operand operandOf(int node);
  Value scalarOf(int node, const Type& type);
  std::string conditionOf(int node);
  Index indexOf(int node);
  Operand constantOf(int node);
  void noteConstants(int node);
  Operand operationOf(const Node& node);
  Value arithmetic(const std::string& sign, const Type& type, Value left, Value right);
  Value power(const Node& node, const Type& exponentType, const Value& base, const Value& exponent);
  using Values = std::vector<Value>;
  Operand elementwise(const Type& type, std::vector<Operand> operands,
                      std::function<Value(const Values&)> combine);
  Value converted(const Value& value, const Type& from, const Type& to) const;
  /// In a variable, unless it is as cheap to write again.
  Value shared(const Value& value, const Type& type);
  Value kept(const Value& value, const Type& type);

  // intrinsics.cc
  std::vector<int> argumentsOf(const Node& call, const std::vector<std::string>& keywords) const;
  int64_t dimensionIn(int node, size_t rank);
  std::optional<Index> inquiryOf(const Node& call);
  Operand intrinsicOf(int node);
  Operand presenceOf(int node);
  Value elemental(const std::string& name, const Type& type, const std::vector<Type>& types,
                  Values values);
  Operand reductionOf(const Node& call);
  Operand rearrangementOf(const Node& call);

  // calls.cc
  Operand callOf(int node);
  /// `elements` has those of the arguments, for an elemental function of arrays.
  Value inlined(int node, Frame& caller, const Values& elements = {});
  void requireInlinable(const Node& call, const Frame& caller) const;
  void bindScalar(int dummy, int actual, Frame& callee);
  void bindArray(int dummy, int actual, Frame& callee);
  void bindCopy(int dummy, const Value& value, Frame& callee);
  void takeSequence(View& view, const std::vector<std::optional<Index>>& extents, bool isElement);

  const Program& program_;
  const Tree& tree_ = program_.tree;
  Variables variables_;
  std::string body_;
  std::map<int, std::set<std::string>> written_;
  std::map<int, Clauses> parallelLoops_;
  std::set<std::string> conditions_;

  std::deque<Frame> frames_;
  Frame* frame_ = nullptr;
  std::vector<std::string> code_;
  std::vector<const Variable*> log_;  ///< Of assignments.
  std::vector<View> touched_;         ///< Each that a designator gave.
  std::vector<Loop> loops_;           ///< Around the statement, in its procedure.
  std::multiset<int> jumps_;          ///< Of that procedure.
  std::set<int> blockLocals_;
  std::set<const Variable*> swept_;  ///< What the array assignment in hand assigns.
  std::set<const Variable*> busy_;   ///< The same, while a function is inlined for one element.
  bool hasReadSwept_ = false;        ///< As a scalar, before the loops.
  bool isMarking_ = true;
  bool isOptimisedForSpeed_ = false;
  int counters_ = 0;
  int statements_ = 0;
};

/// Gives a variable another value for as long as it lives.
template <typename Held>
class Meanwhile {
 public:
  Meanwhile(Held& held, std::type_identity_t<Held> value)
      : held_(held), before_(std::exchange(held, std::move(value))) {}
  Meanwhile(const Meanwhile&) = delete;
  Meanwhile& operator=(const Meanwhile&) = delete;
  ~Meanwhile() { held_ = std::move(before_); }

 private:
  Held& held_;
  Held before_;
};

/// How many values `first, first + step, ...` has up to `last`; any number below 1 for none.
Index tripsOf(const Index& first, const Index& last, const Index& step);

}  // namespace tunectl::fortran
