#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Prints the IR of one region as GNU C. Gives each name an identifier that is like it and clashes
/// with nothing.
class CPrinter {
 public:
  CPrinter(const Storage& storage, std::set<std::string> reserved)
      : storage_(storage), reserved_(std::move(reserved)) {}

  /// What a function may use.
  struct Dialect {
    model::InstructionSet target = model::InstructionSet::OfTheBuild;
    bool fuses = false;  ///< Otherwise a Fused node is a product and a sum.
  };
  /// Starts a new function.
  void printFor(Dialect dialect);

  /// A name without what makes it distinct, as an identifier.
  static std::string stemOf(const std::string& name);
  const std::string& identifier(const std::string& name);
  void spell(const std::string& name, const std::string& identifier);
  std::string expression(const ir::Expr& expr) { return print(expr, 0); }
  std::string block(const ir::Block& code, int indent);

  /// The code, with the vector types that it needs, and with errno set where its roots call for it.
  std::string functionBody(const ir::Block& code);
  /// Of this function.
  int widestVectorBits() const;

 private:
  std::string print(const ir::Expr& expr, int context);
  std::string operand(const ir::Expr& parent, size_t index);
  std::string offsetOf(const ir::Expr& element);
  std::string element(const ir::Expr& expr);
  std::string list(const std::vector<ir::Expr>& exprs);
  std::string extreme(const ir::Expr& expr);
  std::string fused(const ir::Expr& expr, int context);
  std::string root(const ir::Expr& expr);
  std::string update(const ir::Stmt& stmt);
  std::string type(ir::Scalar scalar, int lanes);
  std::string statement(const ir::Stmt& stmt, int indent);

  const Storage& storage_;
  std::set<std::string> reserved_;
  std::map<std::string, std::string> identifiers_;
  std::set<std::string> taken_;
  std::map<std::string, int> nextNumber_;
  Dialect dialect_;
  std::set<std::pair<ir::Scalar, int>> vectors_;
  /// The variables that note the lanes in which a root had no real value, with their types.
  std::map<std::string, std::string> domainErrors_;
};

}  // namespace tunectl::codegen
