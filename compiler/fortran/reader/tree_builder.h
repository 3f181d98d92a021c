#pragma once

// Turns Flang's parse tree, once its names are resolved, into that of proto/fortran_tree.proto.

#include <flang/Evaluate/tools.h>
#include <flang/Semantics/scope.h>
#include <flang/Semantics/semantics.h>
#include <flang/Semantics/tools.h>

#include <map>
#include <set>

#include "compiler/fortran/reader/contents.h"
#include "proto/fortran_tree.pb.h"

namespace tunectl::fortran {

namespace evaluate = Fortran::evaluate;
using Fortran::common::Indirection;
using TypedExpr = evaluate::Expr<evaluate::SomeType>;

/// A file, the modules that it uses and the external procedures that it calls, as one program.
struct Parsed {
  struct Place {
    int file = 0;
    int line = 0;
  };

  int numberOf(const parser::SourceFile& source);
  Place placeOf(parser::Provenance provenance, bool isOutermost);
  /// For included text, that of the `include`.
  Place placeOf(const char* character);

  parser::AllSources sources;
  parser::AllCookedSources cooked{sources};
  parser::Program program{std::list<parser::ProgramUnit>()};
  std::set<std::string> doubtfulFiles;      ///< The build may take their modules from others.
  std::map<int, std::string> fingerprints;  ///< By file: of all that decides its code.
  std::map<std::string, int> numbers;
  tree::Tree tree;
};

/// Fills in the procedures of the first file, and those that they call.
void buildTree(Parsed& parsed, semantics::SemanticsContext& context);

class TreeBuilder {
 public:
  TreeBuilder(Parsed& parsed, semantics::SemanticsContext& context);
  void run();

 private:
  // procedures.cc
  /// 0 where no source defines it.
  int procedureOf(const semantics::Symbol& callee);
  int procedureOf(const Unit& unit);
  int procedureOf(const parser::StmtFunctionStmt& function);
  tree::Procedure& addProcedure(const semantics::Scope& scope, const semantics::Symbol* symbol,
                                parser::CharBlock first, parser::CharBlock last);
  const semantics::Scope& scopeOf(const Unit& unit) const;
  void survey(const Unit& unit);
  void addVisibleNames(const semantics::Scope& scope, tree::Procedure& procedure);

  // symbols.cc
  int symbolOf(const semantics::Symbol& given);
  void describeStorage(const semantics::Symbol& symbol, tree::Symbol& made);
  std::string obstacleOf(const semantics::Symbol& symbol) const;
  tree::Type typeOf(const std::optional<evaluate::DynamicType>& type);
  int recordOf(const semantics::DerivedTypeSpec& derived);
  template <typename Part>
  int boundOf(const Part& part);

  // expressions.cc
  int add(tree::Node::Kind kind, const std::string& text, const std::vector<int>& operands = {});
  int integer(int64_t value);
  int unknown(const std::string& cause, const Contents& contents);
  int typed(int node, const TypedExpr& expr);
  int nodeOf(const parser::Expr& expr);
  int nodeOf(const parser::Variable& variable);
  int nodeOf(const parser::Name& name);
  int nodeOf(const parser::DataRef& reference);
  int nodeOf(const parser::SectionSubscript& subscript);
  int nodeOf(const parser::Call& call, const evaluate::ProcedureRef* resolved);
  template <typename Wrapped>
  int nodeIn(const Wrapped& wrapped) {
    const auto* expr = parser::Unwrap<parser::Expr>(wrapped);
    return expr == nullptr ? 0 : nodeOf(*expr);
  }
  std::string faultIn(parser::CharBlock source);

  // statements.cc
  using Statement = tree::Statement;
  template <typename Parts>
  tree::Block blockOf(const Parts& parts);
  template <typename Part>
  int statementOf(const Part& part);
  template <typename Part>
  void fill(const Part& part, Statement& made);
  template <typename Part>
  void fill(const Indirection<Part>& part, Statement& made) {
    fill(part.value(), made);
  }
  template <typename Part>
  void fill(const parser::Statement<Part>& part, Statement& made);
  template <typename Part>
  void fillOther(const Part& part, const std::string& cause, Statement& made);
  void fill(const parser::AssignmentStmt& assignment, Statement& made);
  void fill(const parser::CallStmt& call, Statement& made);
  void fill(const parser::IfStmt& branch, Statement& made);
  void fill(const parser::IfConstruct& branches, Statement& made);
  void fill(const parser::CaseConstruct& choice, Statement& made);
  void fill(const parser::WhereStmt& masked, Statement& made);
  void fill(const parser::WhereConstruct& masked, Statement& made);
  void fill(const parser::DoConstruct& loop, Statement& made);
  void fill(const parser::ForallStmt& loop, Statement& made);
  void fill(const parser::ForallConstruct& loop, Statement& made);
  void fill(const parser::ConcurrentHeader& header, Statement& made);
  void fill(const parser::BlockConstruct& block, Statement& made);
  /// Adds a statement that has no line of its own, as a block of `outer`.
  Statement& addInside(Statement& outer, Statement::Kind kind, parser::CharBlock source);
  tree::Block bodyOf(const parser::Block& block);

  Parsed& parsed_;
  tree::Tree& tree_ = parsed_.tree;
  semantics::SemanticsContext& context_;
  const Contents all_{parsed_.program};
  std::map<const char*, size_t> order_;  ///< Of each statement, by its first character.
  std::map<const semantics::Scope*, int> procedures_;
  std::map<const semantics::Symbol*, int> symbols_;
  std::map<const semantics::Scope*, int> records_;
  std::set<const semantics::Symbol*> shared_;  ///< Named outside the procedure that declares them.
  std::set<const semantics::Symbol*> selected_;  ///< By an `associate` or the like.
  std::map<const semantics::Scope*, std::string> missingModules_;
};

/// The function, subroutine or program that a scope is, or lies in; null for a module.
const semantics::Scope* unitAround(const semantics::Scope& scope);

/// Nothing unless it is a constant of a kind that C has.
std::optional<tree::Constant> constantOf(const TypedExpr& expr);

}  // namespace tunectl::fortran
