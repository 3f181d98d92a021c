#pragma once

#include "compiler/codegen/nest.h"

namespace tunectl::codegen {

/// Prints the IR of one region as GNU C. Gives each name an identifier that is like it and clashes
/// with nothing.
class CPrinter {
 public:
  CPrinter(const Storage& storage, const std::set<std::string>& reserved)
      : storage_(storage), reserved_(reserved) {}

  const std::string& identifier(const std::string& name);
  std::string expression(const ir::Expr& expr) { return print(expr, 0); }
  std::string block(const ir::Block& code, int indent);

  /// Declares the vector types that the code printed so far uses.
  std::string vectorTypes(int indent);
  int widestVectorBits() const;

 private:
  std::string print(const ir::Expr& expr, int context);
  std::string operand(const ir::Expr& parent, size_t index);
  std::string offsetOf(const ir::Expr& element);
  std::string element(const ir::Expr& expr);
  std::string list(const std::vector<ir::Expr>& exprs);
  std::string extreme(const ir::Expr& expr);
  std::string type(ir::Scalar scalar, int lanes);
  std::string statement(const ir::Stmt& stmt, int indent);

  const Storage& storage_;
  const std::set<std::string>& reserved_;
  std::map<std::string, std::string> identifiers_;
  std::set<std::string> taken_;
  std::map<std::string, int> nextNumber_;
  std::set<std::pair<ir::Scalar, int>> vectors_;
};

/// A C string literal with that content.
std::string quoted(const std::string& text);

}  // namespace tunectl::codegen
