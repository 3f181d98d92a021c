#include <flang/Evaluate/fold.h>

#include <cstring>

#include "compiler/fortran/reader/tree_builder.h"

namespace tunectl::fortran {
namespace {

using Fortran::common::TypeCategory;
using semantics::Attr;

template <typename Real>
double numberOf(const Real& real) {
  std::conditional_t<Real::bits == 32, float, double> number = 0;
  const uint64_t bits = real.RawBits().ToUInt64();
  std::memcpy(&number, &bits, sizeof number);
  return number;
}

template <TypeCategory Category, int Kind>
bool readConstant(const TypedExpr& expr, tree::Constant& made) {
  const auto* constant = evaluate::UnwrapConstantValue<evaluate::Type<Category, Kind>>(expr);
  if (constant == nullptr) return false;
  for (const int64_t extent : constant->shape()) made.add_extents(extent);
  for (const auto& value : constant->values()) {
    if constexpr (Category == TypeCategory::Integer) {
      made.add_integers(value.ToInt64());
    } else if constexpr (Category == TypeCategory::Logical) {
      made.add_integers(value.IsTrue());
    } else if constexpr (Category == TypeCategory::Real) {
      made.add_reals(numberOf(value));
    } else {
      made.add_reals(numberOf(value.REAL()));
      made.add_reals(numberOf(value.AIMAG()));
    }
  }
  return true;
}

template <TypeCategory Category, int... Kinds>
bool readConstantOfKinds(const TypedExpr& expr, tree::Constant& made) {
  return (readConstant<Category, Kinds>(expr, made) || ...);
}

tree::Symbol::Form formOf(const semantics::Symbol& symbol) {
  if (symbol.has<semantics::AssocEntityDetails>()) return tree::Symbol::ASSOCIATED;
  if (semantics::IsPointer(symbol)) return tree::Symbol::POINTER;
  if (semantics::IsAllocatable(symbol)) return tree::Symbol::ALLOCATABLE;
  if (semantics::IsAssumedShape(symbol)) return tree::Symbol::ASSUMED_SHAPE;
  return semantics::IsAssumedSizeArray(symbol) ? tree::Symbol::ASSUMED_SIZE
                                               : tree::Symbol::EXPLICIT;
}

tree::Symbol::Intent intentOf(const semantics::Attrs& attributes) {
  if (attributes.test(Attr::VALUE)) return tree::Symbol::VALUE;
  if (attributes.test(Attr::INTENT_IN)) return tree::Symbol::IN;
  if (attributes.test(Attr::INTENT_OUT)) return tree::Symbol::OUT;
  return attributes.test(Attr::INTENT_INOUT) ? tree::Symbol::INOUT : tree::Symbol::UNSPECIFIED;
}

template <typename Part, template <typename> typename Template>
constexpr bool kIsA = false;
template <typename Argument, template <typename> typename Template>
constexpr bool kIsA<Template<Argument>, Template> = true;

template <typename Part>
constexpr bool kIsConversion = false;
template <typename To>
constexpr bool kIsConversion<evaluate::Convert<To, TypeCategory::Integer>> = true;

template <typename Part>
constexpr const char* kOperatorOf = kIsA<Part, evaluate::Add>        ? "+"
                                    : kIsA<Part, evaluate::Subtract> ? "-"
                                    : kIsA<Part, evaluate::Multiply> ? "*"
                                    : kIsA<Part, evaluate::Divide>   ? "/"
                                                                     : nullptr;

}  // namespace

std::optional<tree::Constant> constantOf(const TypedExpr& expr) {
  tree::Constant made;
  const bool isKnown = readConstantOfKinds<TypeCategory::Integer, 1, 2, 4, 8>(expr, made) ||
                       readConstantOfKinds<TypeCategory::Logical, 1, 2, 4, 8>(expr, made) ||
                       readConstantOfKinds<TypeCategory::Real, 4, 8>(expr, made) ||
                       readConstantOfKinds<TypeCategory::Complex, 4, 8>(expr, made);
  return isKnown ? std::optional(made) : std::nullopt;
}

/// Flang keeps a declaration's bounds only as it has folded them, with no parentheses left.
template <typename Part>
int TreeBuilder::boundOf(const Part& part) {
  const auto ofInteger = [&](int node) {
    *tree_.mutable_nodes(node)->mutable_type() = tree_.nodes(integer(0)).type();
    return node;
  };
  const auto grouped = [&](const auto& operand) {
    return ofInteger(add(tree::Node::OPERATOR, "()", {boundOf(operand)}));
  };
  if constexpr (kIsA<Part, evaluate::Expr> || kIsA<Part, evaluate::Designator> ||
                std::is_same_v<Part, evaluate::DataRef>) {
    return std::visit([&](const auto& inner) { return boundOf(inner); }, part.u);
  } else if constexpr (kIsA<Part, evaluate::Constant>) {
    return integer(part.values().at(0).ToInt64());
  } else if constexpr (kIsConversion<Part> || kIsA<Part, evaluate::Parentheses>) {
    return boundOf(part.left());
  } else if constexpr (kIsA<Part, evaluate::Negate>) {
    return ofInteger(add(tree::Node::OPERATOR, "-", {grouped(part.left())}));
  } else if constexpr (kOperatorOf<Part> != nullptr) {
    return ofInteger(add(tree::Node::OPERATOR, kOperatorOf<Part>,
                         {grouped(part.left()), grouped(part.right())}));
  } else if constexpr (std::is_same_v<Part, semantics::SymbolRef>) {
    const int node = ofInteger(add(tree::Node::NAME, ""));
    tree_.mutable_nodes(node)->set_symbol(symbolOf(*part));
    return node;
  } else if constexpr (std::is_same_v<Part, evaluate::Component>) {
    const int node = ofInteger(add(tree::Node::COMPONENT, "", {boundOf(part.base())}));
    tree_.mutable_nodes(node)->set_symbol(symbolOf(part.GetLastSymbol()));
    return node;
  } else if constexpr (std::is_same_v<Part, evaluate::DescriptorInquiry>) {
    if (part.base().IsSymbol() && part.field() == evaluate::DescriptorInquiry::Field::Extent) {
      const int array = boundOf(semantics::SymbolRef(part.base().GetLastSymbol()));
      return ofInteger(add(tree::Node::INTRINSIC, "size", {array, integer(part.dimension() + 1)}));
    }
  }
  return add(tree::Node::UNKNOWN, "an array's bounds are too involved");
}

int TreeBuilder::symbolOf(const semantics::Symbol& given) {
  const semantics::Symbol& symbol = given.GetUltimate();
  const auto [known, isNew] = symbols_.emplace(&symbol, tree_.symbols_size());
  if (!isNew) return known->second;
  tree::Symbol& made = *tree_.add_symbols();
  made.set_name(symbol.name().ToString());
  made.set_obstacle(obstacleOf(symbol));
  *made.mutable_type() = typeOf(evaluate::DynamicType::From(symbol));
  made.set_form(formOf(symbol));
  made.set_intent(intentOf(symbol.attrs()));
  made.set_is_contiguous(symbol.attrs().test(Attr::CONTIGUOUS));
  made.set_is_optional(semantics::IsOptional(symbol));
  describeStorage(symbol, made);

  const auto* object = symbol.detailsIf<semantics::ObjectEntityDetails>();
  for (int k = 0; k < symbol.Rank(); ++k) {
    tree::Symbol::Bounds& bounds = *made.add_shape();
    if (object == nullptr || made.form() >= tree::Symbol::ALLOCATABLE) continue;
    const auto& lower = object->shape()[k].lbound().GetExplicit();
    const auto& upper = object->shape()[k].ubound().GetExplicit();
    bounds.set_lower(lower ? boundOf(*lower) : integer(1));
    if (upper) bounds.set_upper(boundOf(*upper));
  }
  if (semantics::IsNamedConstant(symbol)) {
    const auto value = object && object->init() ? constantOf(*object->init()) : std::nullopt;
    if (value) *made.mutable_value() = *value;
    if (!value) made.set_obstacle("is a constant of a type that tunectl does not take");
  }
  return known->second;
}

void TreeBuilder::describeStorage(const semantics::Symbol& symbol, tree::Symbol& made) {
  const semantics::Symbol* common = semantics::FindCommonBlockContaining(symbol);
  if (common) {
    made.set_common(common->name().ToString() + '/' + std::to_string(symbol.offset()) + '/' +
                    std::to_string(symbol.size()));
  }
  const semantics::Scope& owner = symbol.owner();
  if (owner.IsModule() && !owner.IsSubmodule() && !symbol.attrs().test(Attr::PRIVATE))
    made.set_module(owner.GetName()->ToString());
  made.set_is_aliased(made.form() >= tree::Symbol::POINTER || symbol.attrs().test(Attr::TARGET) ||
                      selected_.count(&symbol) > 0);
  made.set_is_static(common != nullptr || semantics::IsSaved(symbol));
  made.set_is_local(unitAround(owner) != nullptr && !made.is_static() && !made.is_aliased() &&
                    !semantics::IsDummy(symbol) && !semantics::IsFunctionResult(symbol) &&
                    !symbol.test(semantics::Symbol::Flag::InNamelist) &&
                    shared_.count(&symbol) == 0);
}

std::string TreeBuilder::obstacleOf(const semantics::Symbol& symbol) const {
  using Flag = semantics::Symbol::Flag;
  for (const semantics::Scope* scope = &symbol.owner(); !scope->IsTopLevel();
       scope = &scope->parent()) {
    const auto missing = missingModules_.find(scope);
    if (missing != missingModules_.end() && (symbol.test(Flag::Implicit) || !symbol.GetType())) {
      return "may come from the module '" + missing->second +
             "', whose source was not found; name its folder with -I";
    }
  }
  if (!symbol.has<semantics::ObjectEntityDetails>() && !symbol.has<semantics::EntityDetails>() &&
      !symbol.has<semantics::AssocEntityDetails>())
    return "is no variable";
  if (context_.HasError(symbol)) return "is declared in a way that Flang does not take";
  if (symbol.Corank() > 0) return "is a coarray";
  if (semantics::FindEquivalenceSet(symbol)) return "is in an equivalence";
  if (symbol.attrs().HasAny({Attr::VOLATILE, Attr::ASYNCHRONOUS}))
    return "is volatile or asynchronous";
  if (symbol.test(Flag::CrayPointee) || symbol.test(Flag::CrayPointer))
    return "is of a Cray pointer";
  if (evaluate::IsAssumedRank(symbol)) return "has an assumed rank";
  if (symbol.Rank() > 0 && semantics::IsPolymorphic(symbol)) return "is a polymorphic array";
  return "";
}

tree::Type TreeBuilder::typeOf(const std::optional<evaluate::DynamicType>& type) {
  tree::Type made;
  if (!type || type->IsTypelessIntrinsicArgument()) return made;
  if (const semantics::DerivedTypeSpec* derived = evaluate::GetDerivedTypeSpec(*type)) {
    made.set_category(tree::Type::DERIVED);
    made.set_record(recordOf(*derived));
    return made;
  }
  const std::map<TypeCategory, tree::Type::Category> categories = {
      {TypeCategory::Integer, tree::Type::INTEGER},
      {TypeCategory::Logical, tree::Type::LOGICAL},
      {TypeCategory::Real, tree::Type::REAL},
      {TypeCategory::Complex, tree::Type::COMPLEX}};
  const auto category = categories.find(type->category());
  if (category == categories.end() || type->kind() > 8) return made;
  const bool isFloating =
      category->second == tree::Type::REAL || category->second == tree::Type::COMPLEX;
  if (isFloating && type->kind() < 4) return made;
  made.set_category(category->second);
  made.set_kind(type->kind());
  return made;
}

int TreeBuilder::recordOf(const semantics::DerivedTypeSpec& derived) {
  const semantics::Scope* scope = derived.scope();
  const auto [known, isNew] = records_.emplace(scope, tree_.records_size());
  if (!isNew) return known->second;
  tree::Record& made = *tree_.add_records();
  made.set_name(derived.name().ToString());
  const auto& details = derived.typeSymbol().get<semantics::DerivedTypeDetails>();
  // No element of such a type can be handed to C.
  if (scope == nullptr || !details.paramNames().empty() || !details.finals().empty() ||
      derived.typeSymbol().GetParentTypeSpec() != nullptr ||
      llvm::any_of(*scope, [](const auto& entry) {
        return entry.second->template has<semantics::ProcBindingDetails>();
      }))
    return known->second;
  std::vector<int> components;
  for (const semantics::SourceName& name : details.componentNames()) {
    const auto found = scope->find(name);
    if (found == scope->end()) return known->second;
    const tree::Symbol& part = tree_.symbols(components.emplace_back(symbolOf(*found->second)));
    const tree::Type& type = part.type();
    if (part.form() != tree::Symbol::EXPLICIT || !part.obstacle().empty() ||
        type.category() == tree::Type::OTHER ||
        (type.category() == tree::Type::DERIVED &&
         tree_.records(type.record()).components().empty()))
      return known->second;
  }
  made.mutable_components()->Add(components.begin(), components.end());
  made.set_bytes(static_cast<int64_t>(scope->size()));
  return known->second;
}

}  // namespace tunectl::fortran
