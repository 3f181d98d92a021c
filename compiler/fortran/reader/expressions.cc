#include "compiler/fortran/reader/tree_builder.h"

namespace tunectl::fortran {
namespace {

using parser::Expr;
using tree::Node;

template <typename Part>
const TypedExpr* typedOf(const Part& part) {
  const evaluate::GenericExprWrapper* wrapper = part.typedExpr.get();
  return wrapper != nullptr && wrapper->v ? &*wrapper->v : nullptr;
}

/// Null for what is no intrinsic operation on numbers.
const char* operatorOf(const Expr& expr) {
  const std::pair<bool, const char*> operators[] = {
      // NOLINT(modernize-avoid-c-arrays)
      {std::holds_alternative<Expr::Parentheses>(expr.u), "()"},
      {std::holds_alternative<Expr::UnaryPlus>(expr.u), "+"},
      {std::holds_alternative<Expr::Negate>(expr.u), "-"},
      {std::holds_alternative<Expr::NOT>(expr.u), ".not."},
      {std::holds_alternative<Expr::Power>(expr.u), "**"},
      {std::holds_alternative<Expr::Multiply>(expr.u), "*"},
      {std::holds_alternative<Expr::Divide>(expr.u), "/"},
      {std::holds_alternative<Expr::Add>(expr.u), "+"},
      {std::holds_alternative<Expr::Subtract>(expr.u), "-"},
      {std::holds_alternative<Expr::LT>(expr.u), "<"},
      {std::holds_alternative<Expr::LE>(expr.u), "<="},
      {std::holds_alternative<Expr::EQ>(expr.u), "=="},
      {std::holds_alternative<Expr::NE>(expr.u), "/="},
      {std::holds_alternative<Expr::GE>(expr.u), ">="},
      {std::holds_alternative<Expr::GT>(expr.u), ">"},
      {std::holds_alternative<Expr::AND>(expr.u), ".and."},
      {std::holds_alternative<Expr::OR>(expr.u), ".or."},
      {std::holds_alternative<Expr::EQV>(expr.u), ".eqv."},
      {std::holds_alternative<Expr::NEQV>(expr.u), ".neqv."},
      {std::holds_alternative<Expr::ComplexConstructor>(expr.u), ","}};
  for (const auto& [isIt, text] : operators) {
    if (isIt) return text;
  }
  return nullptr;
}

std::vector<const Expr*> operandsOf(const Expr& expr) {
  return std::visit(
      [](const auto& part) -> std::vector<const Expr*> {
        using Part = std::decay_t<decltype(part)>;
        if constexpr (std::is_base_of_v<Expr::IntrinsicUnary, Part>) return {&part.v.value()};
        if constexpr (std::is_base_of_v<Expr::IntrinsicBinary, Part>)
          return {&std::get<0>(part.t).value(), &std::get<1>(part.t).value()};
        return {};
      },
      expr.u);
}

}  // namespace

int TreeBuilder::add(Node::Kind kind, const std::string& text, const std::vector<int>& operands) {
  Node& node = *tree_.add_nodes();
  node.set_kind(kind);
  node.set_text(text);
  node.mutable_operands()->Add(operands.begin(), operands.end());
  return tree_.nodes_size() - 1;
}

int TreeBuilder::integer(int64_t value) {
  const int number = add(Node::LITERAL, "");
  Node& node = *tree_.mutable_nodes(number);
  node.mutable_type()->set_category(tree::Type::INTEGER);
  node.mutable_type()->set_kind(8);
  node.mutable_value()->add_integers(value);
  return number;
}

int TreeBuilder::unknown(const std::string& cause, const Contents& contents) {
  const int number = add(Node::UNKNOWN, cause);
  for (const parser::Name* name : contents.names) {
    if (name->symbol) tree_.mutable_nodes(number)->add_mentions(symbolOf(*name->symbol));
  }
  return number;
}

int TreeBuilder::typed(int node, const TypedExpr& expr) {
  Node& made = *tree_.mutable_nodes(node);
  *made.mutable_type() = typeOf(expr.GetType());
  made.set_rank(expr.Rank());
  if (std::optional<tree::Constant> value = constantOf(expr)) *made.mutable_value() = *value;
  return node;
}

std::string TreeBuilder::faultIn(parser::CharBlock source) {
  for (const semantics::Scope* scope = &context_.FindScope(source); !scope->IsTopLevel();
       scope = &scope->parent()) {
    if (missingModules_.count(scope) == 0) continue;
    return "this may use the module '" + missingModules_.at(scope) +
           "', whose source was not found; name its folder with -I";
  }
  const auto range = parsed_.cooked.GetProvenanceRange(source);
  for (const parser::Message& message : context_.messages().messages()) {
    const auto place = message.GetProvenanceRange(parsed_.cooked);
    if (message.IsFatal() && range && place && range->Contains(place->start()))
      return "Flang says: " + message.ToString();
  }
  return "Flang does not take a declaration that this needs";
}

int TreeBuilder::nodeOf(const Expr& expr) {
  const TypedExpr* resolved = typedOf(expr);
  if (resolved == nullptr) return unknown(faultIn(expr.source), Contents(expr));
  const evaluate::ProcedureRef* call = evaluate::UnwrapProcedureRef(*resolved);
  if (const char* text = operatorOf(expr)) {
    if (call && call->proc().GetSpecificIntrinsic() == nullptr)
      return unknown("an operator is a procedure of the program's", Contents(expr));
    std::vector<int> operands;
    for (const Expr* operand : operandsOf(expr)) operands.push_back(nodeOf(*operand));
    return typed(add(Node::OPERATOR, text, operands), *resolved);
  }
  if (const auto* designator = std::get_if<Indirection<parser::Designator>>(&expr.u)) {
    if (const auto* reference = std::get_if<parser::DataRef>(&designator->value().u))
      return typed(nodeOf(*reference), *resolved);
  }
  if (const auto* reference = std::get_if<Indirection<parser::FunctionReference>>(&expr.u))
    return typed(nodeOf(reference->value().v, call), *resolved);
  const int node = typed(unknown(std::holds_alternative<parser::ArrayConstructor>(expr.u)
                                     ? "an array constructor is not constant"
                                     : "an expression is no number",
                                 Contents(expr)),
                         *resolved);
  if (tree_.nodes(node).has_value()) tree_.mutable_nodes(node)->set_kind(Node::LITERAL);
  return node;
}

int TreeBuilder::nodeOf(const parser::Variable& variable) {
  const TypedExpr* resolved = typedOf(variable);
  if (resolved == nullptr) return unknown(faultIn(variable.GetSource()), Contents(variable));
  const auto* designator = std::get_if<Indirection<parser::Designator>>(&variable.u);
  const auto* reference =
      designator ? std::get_if<parser::DataRef>(&designator->value().u) : nullptr;
  return reference ? typed(nodeOf(*reference), *resolved)
                   : unknown("what is assigned is no number", Contents(variable));
}

int TreeBuilder::nodeOf(const parser::Name& name) {
  if (name.symbol == nullptr) return add(Node::UNKNOWN, faultIn(name.source));
  const int number = add(Node::NAME, name.ToString());
  Node& node = *tree_.mutable_nodes(number);
  node.set_symbol(symbolOf(*name.symbol));
  *node.mutable_type() = tree_.symbols(node.symbol()).type();
  return number;
}

int TreeBuilder::nodeOf(const parser::DataRef& reference) {
  if (const auto* name = std::get_if<parser::Name>(&reference.u)) return nodeOf(*name);
  if (const auto* element = std::get_if<Indirection<parser::ArrayElement>>(&reference.u)) {
    std::vector<int> operands = {nodeOf(element->value().base)};
    for (const parser::SectionSubscript& one : element->value().subscripts)
      operands.push_back(nodeOf(one));
    return add(Node::ELEMENT, "", operands);
  }
  const auto* part = std::get_if<Indirection<parser::StructureComponent>>(&reference.u);
  if (part == nullptr) return unknown("it reaches a coarray on another image", Contents(reference));
  const parser::Name& component = part->value().component;
  if (component.symbol == nullptr) return unknown(faultIn(component.source), Contents(reference));
  const int node = add(Node::COMPONENT, "", {nodeOf(part->value().base)});
  tree_.mutable_nodes(node)->set_symbol(symbolOf(*component.symbol));
  return node;
}

int TreeBuilder::nodeOf(const parser::SectionSubscript& subscript) {
  const auto* range = std::get_if<parser::SubscriptTriplet>(&subscript.u);
  if (range == nullptr) return nodeIn(subscript);
  const auto& [first, last, step] = range->t;
  return add(Node::RANGE, "", {nodeIn(first), nodeIn(last), nodeIn(step)});
}

int TreeBuilder::nodeOf(const parser::Call& call, const evaluate::ProcedureRef* resolved) {
  const auto* name = std::get_if<parser::Name>(&std::get<0>(call.t).u);
  if (name == nullptr) return unknown("a call goes through a derived type", Contents(call));
  const auto refusal = [&](const std::string& cause) {
    return unknown("'" + name->ToString() + "' " + cause, Contents(call));
  };
  std::vector<int> operands;
  std::vector<std::string> keywords;
  for (const parser::ActualArgSpec& argument : std::get<1>(call.t)) {
    const auto& [keyword, actual] = argument.t;
    const auto* expr = std::get_if<Indirection<Expr>>(&actual.u);
    if (expr == nullptr) return refusal("has an argument that is no expression");
    operands.push_back(nodeOf(expr->value()));
    keywords.push_back(keyword ? keyword->v.ToString() : "");
  }
  if (name->symbol && name->symbol->GetUltimate().attrs().test(semantics::Attr::INTRINSIC)) {
    const int node = add(Node::INTRINSIC, name->symbol->GetUltimate().name().ToString(), operands);
    tree_.mutable_nodes(node)->mutable_keywords()->Add(keywords.begin(), keywords.end());
    return node;
  }
  const semantics::Symbol* callee = resolved ? resolved->proc().GetSymbol() : nullptr;
  const int procedure = callee ? procedureOf(*callee) : 0;
  if (procedure == 0) return refusal("is called, whose source is not known");

  const auto& dummies = tree_.procedures(procedure).dummies();
  std::vector<int> ordered(dummies.size());
  for (size_t k = 0; k < operands.size(); ++k) {
    const size_t place =
        keywords[k].empty() ? k : llvm::find_if(dummies, [&](int dummy) {
                                    return tree_.symbols(dummy).name() == keywords[k];
                                  }) - dummies.begin();
    if (place >= ordered.size()) return refusal("is called with other arguments than it has");
    ordered[place] = operands[k];
  }
  const int node = add(Node::CALL, name->ToString(), ordered);
  tree_.mutable_nodes(node)->set_procedure(procedure);
  return node;
}

}  // namespace tunectl::fortran
