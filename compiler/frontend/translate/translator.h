#pragma once

// One pass over a site, by symbolic execution. Integers and pointers are followed as expressions
// of the iterators, so that subscripts and bounds come out in closed form. Every store is emitted
// all the same, and those that nothing reads are removed afterwards.

#include <llvm/Support/SaveAndRestore.h>

#include <functional>
#include <span>

#include "compiler/frontend/checks/reliance.h"
#include "compiler/frontend/facts/types.h"
#include "compiler/frontend/memory/padding.h"
#include "compiler/frontend/memory/storage.h"
#include "compiler/frontend/source/input_limits.h"
#include "compiler/frontend/values/arithmetic.h"
#include "compiler/frontend/values/body.h"
#include "compiler/frontend/values/bounds.h"
#include "compiler/frontend/values/indexer.h"

namespace tunectl::frontend {

using llvm::SaveAndRestore;

/// The name of a Statement by which a loop's header sets its iterator.
inline constexpr std::string_view kHeaderStore = "header";

struct Translation {
  Body body;
  std::map<std::string, Expr> finalValues;  ///< Of scalar arrays that have a closed form.
  std::string epilogue;
  SourceLocation failureOnData;  ///< The first place where data may end the program.
};

/// What the parts of one pass share.
struct Pass {
  const Site& site;
  Lessons& lessons;
  Program& program = site.program;
  clang::ASTContext& context = program.context;
  Nest nest;
  Symbols symbols{lessons};
  Reliance reliance{site, symbols};
  Presence presence{lessons, symbols, nest};
  Storage storage{site, lessons, symbols, presence};
  Indexer indexer{symbols, nest, lessons, context.getLangOpts().isSignedOverflowDefined()};
};

class Translator : public Pass {
 public:
  /// `expands` allows it to unroll short loops, so that small arrays become scalars.
  Translator(const Site& site, Lessons& lessons, bool expands)
      : Pass{site, lessons}, expands_(expands) {}

  /// Throws Refusal.
  Translation run();

 private:
  using Where = SourceLocation;

  /// A number, the place that a pointer points to, the place of a struct, or nothing.
  struct Value {
    Expr number;
    std::optional<Place> place;
    bool isObject = false;  ///< It is the struct at that place, and not a pointer or a reference.
  };

  /// Bounds on an integer that only memory has.
  struct Range {
    Expr element;
    Expr least;
    Expr most;
    bool operator==(const Range&) const = default;  ///< By identity.
  };

  struct Binding {
    Place home;
    Value known;  ///< Empty where only memory has the value, which a pointer never is in.
    /// After a loop that swaps pointers: each place, and the condition under which it is the one.
    std::vector<std::pair<Expr, Place>> outcomes;
    std::optional<Range> range;

    void set(Value value) { *this = {std::move(home), std::move(value)}; }
  };
  using Bindings = std::map<const VarDecl*, Binding, ByPlace>;

  /// The call whose statements are being translated.
  struct Frame {
    const FunctionDecl* function = nullptr;  ///< Null at the site.
    std::optional<Place> object;             ///< Of a method.
    std::optional<Place> result;             ///< Where an object that it returns is made.
    bool isRead = false;                     ///< A reference that it returns is read at once.

    bool isInLambda() const;
  };

  // variables.cc
  Binding& bindingOf(const VarDecl& variable, Where where);
  Binding bindingOnEntry(const VarDecl& variable, Where where);
  bool isScratch(const VarDecl& variable);
  bool isAsGoodAsLocal(const VarDecl& variable);
  bool keepsInitialValue(const VarDecl& variable);
  Span spanSince(SourceLocation place) const;
  bool keepsValueSince(const VarDecl& variable, SourceLocation place);
  static bool canRepeat(const Expr& value, bool staysValid);
  bool isStillValid(const clang::Stmt& definition, Span since);
  void declaration(const VarDecl& variable);
  void declare(const VarDecl& variable);
  void declare(const VarDecl& variable, Value value, bool staysValid);
  Place temporary(const std::string& name, QualType type);
  Value load(const Place& written, Where where);
  Expr loadFromTable(const Place& place, Where where);
  Value store(const Place& written, Value value, Where where);
  void assign(const Expr& target, const Expr& value, Where where);
  Expr spilled(const Expr& value, const std::string& name, Where where);
  Place withSpilledIndices(Place place, Where where);
  bool fillsBlock(const Expr& element);
  void unrollAround(const Expr& index);
  void unrollAroundTables(const Expr& value);
  /// Of the function whose statements are being translated.
  const Liveness& liveness() { return program.livenessOf(*functions_.back()); }
  bool isLiveAfter(const clang::Stmt& stmt, const VarDecl& variable) {
    return program.isLiveAfter(*functions_.back(), stmt, variable);
  }
  void finishVariables(Translation& translation);
  std::string textOfOutcome(const VarDecl& variable, const Binding& binding);

  // expressions.cc
  Value value(const clang::Expr& expr);
  Value evaluate(const clang::Expr& expr);
  Expr number(const clang::Expr& expr);
  /// Reads sizes from memory before the region, where it can.
  Expr index(const clang::Expr& expr);
  Expr truth(const clang::Expr& expr);
  Value cast(const clang::CastExpr& expr);
  Value unary(const clang::UnaryOperator& expr);
  Value binary(const clang::BinaryOperator& expr);
  Expr logical(const clang::BinaryOperator& expr);
  /// These give the place too, where `target` asks for it.
  Value assignment(const clang::BinaryOperator& expr, bool isUsed, Place* target = nullptr);
  Value increment(const clang::UnaryOperator& expr, Place* target = nullptr);
  Expr size(const clang::UnaryExprOrTypeTraitExpr& expr);

  // pointers.cc
  Place lvalue(const clang::Expr& written);
  Place named(const clang::DeclRefExpr& name);
  Place castObject(const clang::CastExpr& expr);
  Place pointer(const clang::Expr& expr);
  Place advanced(const clang::Expr& pointerExpr, const Place& place, const clang::Expr& count,
                 bool backwards);
  Place converted(Place place, QualType pointee, Where where);
  bool hasShape(const Place& place, QualType type, Where where);
  Expr invariantExtent(const clang::ArrayType& array, Where where);
  Expr distance(const Place& a, const Place& b, Where where);
  Expr comparePointers(Op op, const Place& a, const Place& b, Where where);

  // objects.cc
  Place thisObject(Where where);
  Place member(const Place& whole, const clang::FieldDecl& field, Where where);
  Place selected(const clang::MemberExpr& expr);
  Place seenAs(Place place, QualType type, Where where);
  std::optional<Place> variableFor(const Place& part);
  Place holding(const Value& value, QualType type, bool staysValid, Where where);
  Place materialized(const clang::Expr& expr, QualType type, bool staysValid);
  void requireIdleDestructor(QualType type, Where where);
  bool initializeObject(const Place& place, const clang::Expr& expr);
  Value copiedObject(const clang::Expr& expr);
  void initializeField(const Place& whole, const clang::FieldDecl& field, const clang::Expr& given);
  void construct(const Place& place, const clang::CXXConstructExpr& expr);
  void runInitializers(const clang::CXXConstructorDecl& constructor);

  // lambdas.cc
  std::optional<Place> captured(const clang::ValueDecl* variable, Where where);
  Place captureByName(const Place& closure, const clang::FieldDecl& field, Where where);

  // containers.cc
  Expr lengthOf(const Place& vector, Where where);
  std::optional<Place> endOfVector(const Place& pointer, Where where);
  void assignVector(const Place& to, const Place& from, Where where);
  Expr extremeOf(const Place& list, bool isLeast, Where where);
  std::optional<Value> standardCall(const clang::CallExpr& expr, const FunctionDecl& callee);

  // swaps.cc
  using Slot = std::pair<Place, const VarDecl*>;
  const VarDecl& variableForSlot(const Place& slot);
  void bindSlot(const Place& slot);
  void addSlot(const Place& slot, Where where);
  /// Where what the place holds now was on entry; for a pointer, the variable that stands for it.
  Place afterSwaps(Place place, Where where);
  /// False, with nothing done, where their values are better exchanged.
  bool swapSlots(const Place& a, const Place& b, Where where);

  // order.cc
  struct Touch {
    Place place;
    bool isWrite;
    int calls;
  };
  void touch(const Place& place, bool isWrite);
  /// Refuses where one of the operands changes what another uses.
  void inAnyOrder(const clang::Expr& whole, size_t count,
                  llvm::function_ref<void(size_t)> evaluate);
  void inAnyOrder(const clang::Expr& whole, llvm::function_ref<void()> first,
                  llvm::function_ref<void()> second);

  // aggregates.cc
  using LeafVisitor = std::function<void(const Place& to, const Place& from)>;
  void forEachLeaf(const Place& to, const Place& from, Where where, const LeafVisitor& visit);
  void repeat(const Expr& count, bool unrolls, Where where,
              const std::function<void(const Expr&)>& body);
  void copy(const Place& to, const Place& from, Where where);
  void initialize(const Place& place, const clang::Expr& written);
  static Value zeroValueOf(QualType type, Where where);
  void initializeFromList(const Place& place, const clang::Expr& list,
                          llvm::ArrayRef<const clang::Expr*> parts);
  Expr bytesOf(const Place& place, Where where);
  void fillOrCopy(const clang::CallExpr& call, bool copies);
  void copyBits(const Place& to, const Place& from, const Expr& piece, Where where);
  static bool isPun(const Place& whole);
  std::optional<Place> firstMemberFor(const Place& member, Where where);
  static Expr punned(QualType type, const Expr& value, Where where);

  // tables.cc
  bool keepsItsValue(const VarDecl& variable);
  bool isConstantTable(const VarDecl& variable);
  bool declareTable(const VarDecl& variable);
  Expr loadFromTemporary(const Place& place, Where where);
  /// Of nested lists of integers, of which none is left out; else nothing.
  std::vector<int64_t> entriesOf(const clang::Expr& initializer);
  void gatherEntries(const clang::Expr* initializer, QualType type,
                     std::span<const Place::Step> steps, std::vector<std::string>& entries);

  // constants.cc
  struct Constant {
    /// When a compiler knows it: a macro, a const, a local, and a static that nothing may write.
    enum class Known : uint8_t { Always, WhenOptimizing, OutsideThreads, Perhaps };
    Expr value;
    std::string text;
    Known known;
    const VarDecl* variable = nullptr;
  };
  /// Returns the symbol.
  Expr noteConstant(const Expr& symbol, const clang::Expr& written);
  void noteConstant(const Expr& loaded, const Place& place);
  void noteDefinition(const Place& place, const Expr& target, const Expr& value);
  Expr asConstant(const Expr& expr, std::vector<const Constant*>& sources);
  Expr foldableCall(const Expr& call, llvm::StringRef name);
  Expr foldableProduct(const Expr& product);

  // calls.cc
  /// Gives the place for a reference, unless the frame reads it.
  Value call(const clang::CallExpr& expr, Frame frame);
  static const FunctionDecl& definitionOf(const FunctionDecl& callee, Where where);
  Value libraryCall(const clang::CallExpr& expr, llvm::StringRef name);
  Value argumentFor(const clang::ParmVarDecl& parameter, const clang::Expr& given, bool staysValid);
  Value inlined(const clang::Expr& expr, const FunctionDecl& helper, const clang::Expr* object,
                llvm::ArrayRef<const clang::Expr*> given, Frame frame);
  Where inUsersCode(Where where) const;
  Value runHelper(const FunctionDecl& helper, Where where);
  Value returned(const clang::Expr& expr);

  // statements.cc
  /// Statements still to run, and those after them.
  struct Rest {
    std::span<const clang::Stmt* const> statements;
    const Rest* next = nullptr;
    bool catchesBreak = false;
    bool catchesContinue = false;
  };
  using Arm = std::function<Value()>;
  void statement(const clang::Stmt& written);
  void runHead(const clang::Stmt& stmt);
  void discard(const clang::Expr& expr);
  /// Runs the body of a helper or of a regular loop, which a jump out of it simply ends.
  Value runBody(const clang::Stmt* body);
  /// Runs to a `return` or the end, and turns jumps into branches around what they skip.
  Value proceed(Rest rest);
  Value proceedThrough(const clang::Stmt& stmt, const Rest* rest);
  Value cases(const clang::SwitchStmt& stmt, const Rest* rest);
  Value choose(const Expr& condition, Where where, const Arm& whenTrue, const Arm& whenFalse);
  void merge(const Expr& condition, const Expr& regular, Bindings whenTrue, Where where);
  std::optional<Place> merge(const Expr& regular, const Place& a, const Place& b);
  Body collect(const std::function<void()>& translate);
  void emit(Control control, Where where);
  void emit(ir::Stmt code, Where where);
  void countWork(Where where);
  static ir::Block flattened(Body body);

  // jumps.cc
  /// The ways out of a loop other than its end and `break`.
  struct Exits {
    const clang::Stmt* loop;
    Expr way;  ///< A scalar that numbers the jump taken, from 1.
    Expr result;
    std::vector<const clang::Stmt*> jumps;  ///< One for each place that they lead to.
  };
  void block(std::span<const clang::Stmt* const> statements);
  static std::optional<Rest> restAt(const clang::LabelDecl& label, const Rest* rest);
  bool canBeLeft(const clang::Stmt& stmt);
  Value loopWithExits(const LoopParts& parts, const Rest* rest);
  void leave(const clang::Stmt& jump, const Value& result);
  bool failsSoon(std::span<const clang::Stmt* const> statements);
  void fail(Where where);
  /// False, with nothing done, unless the expression is an `assert`.
  bool assertion(const clang::Expr& expr);

  // counters.cc
  struct Counter {
    const VarDecl* variable;
    Range inCondition;
    Range inBody;
    Range afterwards;
  };
  std::vector<Counter> countersOf(const LoopParts& parts);
  Expr mostTrips(const LoopParts& parts, const clang::Expr& test, bool isFirst,
                 const VarDecl& variable, const Expr& start, int64_t step);
  void narrowRanges(const Expr& condition, bool outcome);
  Value withNarrowedRanges(const Expr& condition, bool outcome, const Arm& arm);
  Expr withRanges(const Expr& offset);

  // recurrences.cc
  /// A variable that gains the same amount in every iteration.
  struct Induction {
    const VarDecl* variable;
    Value start;
    Expr step;
    bool mayWrap;
    bool isTested;  ///< By the loop's condition.
  };
  struct Recurrences {
    Variables changed;
    std::vector<Induction> inductions;
    Bindings periodic;  ///< With the values that they return to after each `period` iterations.
    int period = 1;
  };
  void step(const LoopParts& loop);
  void findStepped(const LoopParts& loop);
  void learnChanges(const LoopParts& loop, const Variables& expected, size_t changes,
                    int instances);
  Variables changedBy(const LoopParts& loop);
  void forget(const Variables& variables, Where where);
  Recurrences recurrencesOf(const LoopParts& loop);
  bool tryOut(const LoopParts& loop, const std::function<void()>& iterations);
  Expr entryConditionOf(const LoopParts& loop);
  Expr iterateOnTrial(const LoopParts& loop, const Variables& candidates);
  void findPeriod(const LoopParts& loop, const Bindings& markers, Recurrences& found);
  bool isSameValue(const Value& a, const Value& b);
  static Value valueAfter(const Induction& induction, const Expr& iterations);

  // loops.cc
  struct Counted;
  void loop(const LoopParts& parts, const Prefix& prefix);
  void requirePrivatesDead(const LoopParts& parts, const Prefix& prefix);
  std::optional<Counted> countedForm(const LoopParts& parts, std::string& whyNot);
  void enterIteration(const Counted& counted, const Expr& position);
  void iteration(const LoopParts& parts, const std::string& headerStore);
  void bodyByCases(const LoopParts& parts, std::span<const Expr> conditions);
  bool unrolled(const LoopParts& parts, const Counted& counted);
  void countedLoop(const LoopParts& parts, const Counted& counted, bool parallel);
  void nestedLoops(const LoopParts& parts, const Counted& counted, const Control& whole,
                   const std::vector<Expr>& lengths);
  void leaveLoop(const LoopParts& parts, const Counted& counted,
                 const std::vector<Bindings>& phases);
  void irregularLoop(const LoopParts& parts, const std::string& why);

  const bool expands_;
  Bindings bindings_;
  Body* sink_ = nullptr;
  std::vector<const FunctionDecl*> functions_;  ///< The site's, then the helpers entered.
  std::map<Expr, bool, ir::ExprLess> decided_;  ///< Conditions of the branches around.
  Frame frame_;
  Where usersCall_;
  std::vector<Slot> slots_;
  Padding padding_;
  /// Every store to a variable, in order, with the loop whose step made it, if one did.
  std::vector<std::pair<Place::Root, const clang::Stmt*>> changes_;
  const clang::Stmt* stepping_ = nullptr;
  std::map<const clang::Stmt*, Variables> stepped_;  ///< What each loop's step changes in calls.
  const FunctionDecl* constructor_ = nullptr;        ///< The outermost that is running.
  std::vector<Touch> touches_;                       ///< By the operands that are being evaluated.
  int unordered_ = 0;
  int calls_ = 0;
  std::set<std::string> tables_;                ///< Arrays of constant integers.
  std::map<const VarDecl*, int> copiedTables_;  ///< With the instance that all calls share.
  std::map<std::string, Constant> constants_;
  std::map<const VarDecl*, bool> onlyRead_;
  std::map<std::string, Expr> definitions_;  ///< Of scalars that are computed from constants.
  Exits* exits_ = nullptr;
  Where failureOnData_;
  bool inIrregularLoop_ = false;  ///< A jump that no Rest catches is then emitted.
  bool inAssertion_ = false;
  bool eager_ = false;
  int line_ = 0;
  int instances_ = 0;
  int depth_ = 0;
  int work_ = 0;
};

}  // namespace tunectl::frontend
