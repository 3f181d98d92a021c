#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// Prints the IR of one region as GNU C. Gives each name an identifier that is like it and clashes
/// with nothing.
class CPrinter {
 public:
  CPrinter(const Storage& storage, NameSet reserved)
      : storage_(storage), reserved_(std::move(reserved)) {}

  /// What a function may use.
  struct Dialect {
    model::InstructionSet target = model::InstructionSet::OfTheBuild;
    bool fuses = false;  ///< Otherwise a Fused node is a product and a sum.
    bool isRelaxed = false;
  };
  /// Starts a new function.
  void printFor(Dialect dialect);

  /// A name without what makes it distinct, as an identifier.
  static std::string stemOf(const std::string& name);
  const std::string& identifier(const std::string& name);
  void spell(const std::string& name, const std::string& spelt) { identifiers_[name] = spelt; }
  std::string expression(const Expr& expr) { return print(expr, 0); }
  std::string block(const Block& code, int indent);

  /// The code, with the vector types that it needs, and with errno set where its roots call for it.
  std::string functionBody(const Block& code);
  /// Of this function.
  int widestVectorBits() const;

 private:
  std::string print(const Expr& expr, int context);
  std::string operand(const Expr& parent, size_t index);
  std::string offsetOf(const Expr& element);
  std::string element(const Expr& expr);
  std::string list(const std::vector<Expr>& exprs);
  std::string extreme(const Expr& expr);
  std::string fused(const Expr& expr, int context);

  // In vector_calls.cc.
  std::string vectorCall(const Expr& call);
  std::string libraryExtreme(const Expr& call);
  std::string vectorExtreme(const Expr& extreme);
  std::string maskedAccess(const Expr& call);
  std::string anyLane(Scalar element, int lanes, const std::string& mask) const;
  std::string asVector(const Expr& operand, int lanes);
  std::string root(const Expr& call);
  std::string laneByLane(const Expr& call, bool isCompact);
  std::optional<std::string> fromVectorLibrary(const Expr& call);

  std::string update(const Stmt& stmt);
  std::string type(Scalar scalar, int lanes);
  std::string statement(const Stmt& stmt, int indent);

  const Storage& storage_;
  NameSet reserved_;
  std::map<std::string, std::string> identifiers_;
  NameSet taken_;
  std::map<std::string, int> nextNumber_;
  Dialect dialect_;
  std::set<std::pair<Scalar, int>> vectors_;
  /// The variables that note the lanes in which a root had no real value, with their types.
  std::map<std::string, std::string> domainErrors_;
  /// By the calls that tell which of two zeros the library takes: the variable that holds that.
  std::map<std::string, std::string> ties_;
};

}  // namespace tunectl::codegen
