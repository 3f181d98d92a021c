#include <fmt/format.h>

#include <ranges>

#include "compiler/fortran/translate/translator.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

/// Those that libm has, under the same name unless it follows.
const std::map<std::string, std::string> kOfLibrary = {
    {"acos", ""},    {"acosh", ""},       {"asin", ""},       {"asinh", ""},
    {"atan", ""},    {"atan2", ""},       {"atanh", ""},      {"cos", ""},
    {"cosh", ""},    {"erf", ""},         {"erfc", ""},       {"exp", ""},
    {"hypot", ""},   {"log", ""},         {"log10", ""},      {"sin", ""},
    {"sinh", ""},    {"sqrt", ""},        {"tan", ""},        {"tanh", ""},
    {"abs", "fabs"}, {"aint", "trunc"},   {"anint", "round"}, {"gamma", "tgamma"},
    {"mod", "fmod"}, {"sign", "copysign"}};

const std::map<std::string, std::string> kOnBits = {
    {"iand", "&"}, {"ior", "|"}, {"ieor", "^"}, {"shifta", ">>"}};

const std::set<std::string> kConversions = {"real", "int",  "dble",  "float",   "dfloat",
                                            "sngl", "ifix", "idint", "logical", "dreal"};
const std::set<std::string> kReductions = {"sum",   "product", "maxval", "minval",
                                           "count", "any",     "all",    "dot_product"};

/// For the names that Fortran 77 gave each type.
std::string genericNameOf(const std::string& name) {
  static const std::map<std::string, std::string> irregular = {
      {"alog", "log"},     {"alog10", "log10"}, {"amod", "mod"},    {"amax1", "max"},
      {"dmax1", "max"},    {"max0", "max"},     {"amin1", "min"},   {"dmin1", "min"},
      {"min0", "min"},     {"iabs", "abs"},     {"isign", "sign"},  {"idim", "dim"},
      {"ddim", "dim"},     {"idnint", "nint"},  {"dint", "aint"},   {"dnint", "anint"},
      {"dcmplx", "cmplx"}, {"dconjg", "conjg"}, {"dimag", "aimag"}, {"imag", "aimag"},
      {"cabs", "abs"},     {"cdabs", "abs"}};
  if (irregular.contains(name)) return irregular.at(name);
  return name.starts_with('d') && kOfLibrary.contains(name.substr(1)) ? name.substr(1) : name;
}

[[noreturn]] void refuseIntrinsic(const std::string& name) {
  refuse(fmt::format("the intrinsic '{}' is not taken in this form", name));
}

Operand outOfStep(Operand operand) {
  for (Operand::Read& read : operand.reads) read.isInStep = false;
  return operand;
}

}  // namespace

/// In the order of the keywords, with 0 for those that are absent.
std::vector<int> Translator::argumentsOf(const Node& call,
                                         const std::vector<std::string>& keywords) const {
  std::vector<int> arguments(keywords.size());
  for (int k = 0; k < call.operands_size(); ++k) {
    std::string keyword = k < call.keywords_size() ? call.keywords(k) : "";
    const bool isLogical = tree_.nodes(call.operands(k)).type().category() == Type::LOGICAL;
    if (keyword.empty() && k == 1 && isLogical && keywords.back() == "mask") keyword = "mask";
    const size_t place = keyword.empty() ? k : tunectl::indexOf(keywords, keyword);
    if (place >= arguments.size()) refuseIntrinsic(call.text());
    arguments[place] = call.operands(k);
  }
  return arguments;
}

int64_t Translator::dimensionIn(int node, size_t rank) {
  const std::optional<int64_t> dimension = indexOf(node).constant();
  if (dimension.value_or(0) < 1 || std::cmp_greater(*dimension, rank))
    refuse("a dimension is not constant");
  return *dimension - 1;
}

std::optional<Index> Translator::inquiryOf(const Node& call) {
  const std::string& name = call.text();
  if (name != "size" && name != "lbound" && name != "ubound") return std::nullopt;
  const std::vector<int> arguments = argumentsOf(call, {"array", "dim", "kind"});
  if (call.rank() > 0) refuseIntrinsic(name);
  View view = viewOf(arguments[0]);
  std::vector<Step*> ranges = view.ranges();
  if (arguments[1] != 0) ranges = {ranges.at(dimensionIn(arguments[1], ranges.size()))};
  Index count = 1;
  for (const Step* range : ranges) {
    if (name == "lbound" && !range->count) break;
    const Index own = countOf(*range);
    // An empty array has other bounds, and no size is negative. The site passes no empty one.
    const bool isOfHost =
        view.variable->origin == Variable::Origin::Host &&
        contains(view.variable->dimensions, std::optional(own), &Dimension::extent);
    if (!isOfHost && !(own.constant() > 0)) require(own.text() + " > 0");
    count = count * own;
  }
  return name == "size"     ? count
         : name == "lbound" ? ranges[0]->lower
                            : ranges[0]->lower + count - 1;
}

Operand Translator::presenceOf(int node) {
  const Node& call = tree_.nodes(node);
  const Node& dummy = tree_.nodes(call.operands(0));
  if (frame_->depth > 0) return {call.type(), {}, [](const Position&) { return Value{"1"}; }};
  const std::string text = fmt::format("present({})", dummy.text());
  Variable* variable = variables_.find(text);
  if (variable == nullptr)
    variable = &variables_.add(text, {.type = call.type(), .designator = text},
                               {dummy.text() + "_present"});
  frame_->variables[node] = variable;
  return operandOf(wholeOf(*variable));
}

Operand Translator::intrinsicOf(int node) {
  const Node& call = tree_.nodes(node);
  const std::string name = genericNameOf(call.text());
  if (name == "present" &&
      (frame_->depth == 0 ||
       tree_.symbols(tree_.nodes(call.operands(0)).symbol()).procedure() == frame_->procedure))
    return presenceOf(node);
  if (kReductions.contains(name)) return reductionOf(call);
  if (name == "transpose" || name == "spread" || name == "cshift") return rearrangementOf(call);
  std::vector<int> arguments(call.operands().begin(), call.operands().end());
  if (name == "merge") {
    arguments = argumentsOf(call, {"tsource", "fsource", "mask"});
  } else if (name == "cmplx") {
    arguments = argumentsOf(call, {"x", "y", "kind"});
    arguments.resize(arguments[1] == 0 ? 1 : 2);
  } else if (kConversions.contains(name) || name.ends_with("int") || name == "floor" ||
             name == "ceiling") {
    arguments = {argumentsOf(call, {name == "logical" ? "l" : "a", "kind"})[0]};
  } else if (!std::ranges::all_of(call.keywords(), &std::string::empty)) {
    refuseIntrinsic(call.text());
  }
  std::vector<Operand> operands =
      mapped(arguments, [&](int argument) { return operandOf(argument); });
  const std::vector<Type> types = mapped(operands, &Operand::type);
  Operand made = elementwise(call.type(), std::move(operands),
                             [this, name, &call, types](const Values& values) {
                               return elemental(name, call.type(), types, values);
                             });
  if (std::ssize(made.shape) != call.rank()) refuseIntrinsic(call.text());
  return made;
}

Value Translator::elemental(const std::string& name, const Type& type,
                            const std::vector<Type>& types, Values values) {
  if (values.empty()) refuseIntrinsic(name);
  const Type& given = types[0];
  const auto library = [&](const std::string& function) {
    return Value{fmt::format("__builtin_{}{}({})", function, given.kind() == 4 ? "f" : "",
                             fmt::join(mapped(values, &Value::real), ", "))};
  };
  const auto written = [&](const char* pattern) {
    const std::string first = shared(values[0], given).real;
    const std::string second = values.size() > 1 ? shared(values[1], types[1]).real : "";
    return Value{fmt::format(fmt::runtime(pattern), first, second, spelledInC(tree_, type))};
  };
  if (kConversions.contains(name)) return converted(values[0], given, type);
  if (name == "cmplx") {
    const Value made = converted(values[0], given, type);
    return values.size() == 1 ? made : Value{made.real, converted(values[1], types[1], type).real};
  }
  if (name == "merge") {
    const Value mask = type.category() == Type::COMPLEX ? shared(values[2], types[2]) : values[2];
    const auto chosen = [&](std::string Value::* part) {
      return (values[0].*part).empty()
                 ? ""
                 : fmt::format("({} ? {} : {})", mask.real, values[0].*part, values[1].*part);
    };
    return {chosen(&Value::real), chosen(&Value::imaginary)};
  }
  if (given.category() == Type::COMPLEX) {
    const auto [real, imaginary] = values[0];
    if (name == "aimag") return {imaginary};
    if (name == "conjg") return {real, "(-" + imaginary + ')'};
    values = {{real}, {imaginary}};
    return name == "abs" ? library("hypot") : (refuseIntrinsic(name), Value());
  }
  if (name == "max" || name == "min") {
    Value result = converted(values[0], given, type);
    for (size_t k = 1; k < values.size(); ++k) {
      std::string left = shared(result, type).real;
      std::string right = shared(converted(values[k], types[k], type), type).real;
      // As gcc does, which decides between two zeros.
      if (std::isdigit(static_cast<unsigned char>(left[0])) != 0) std::swap(left, right);
      result = {fmt::format("({0} {2} {1} ? {0} : {1})", left, right, name == "max" ? '>' : '<')};
    }
    return result;
  }
  if (name == "dim") return written("({0} - {1} <= 0 ? ({2})0 : {0} - {1})");
  if (given.category() == Type::INTEGER) {
    if (kOnBits.contains(name))
      return {fmt::format("({} {} {})", values[0].real, kOnBits.at(name), values[1].real)};
    if (name == "not") return written("(~{0})");
    if (name == "btest") return written("(({0} >> {1} & 1) != 0)");
    if (name == "abs") return written("({0} < 0 ? -{0} : {0})");
    if (name == "sign") return written("(({0} < 0) != ({1} < 0) ? -{0} : {0})");
    if (name == "mod") return written("({0} % {1})");
    if (name == "modulo")
      return written("({0} % {1} != 0 && ({0} < 0) != ({1} < 0) ? {0} % {1} + {1} : {0} % {1})");
    refuseIntrinsic(name);
  }
  if (name == "nint") return converted(library("lround"), makeType(Type::INTEGER, 8), type);
  if (name == "floor") return written("(({2}){0} <= {0} ? ({2}){0} : ({2}){0} - 1)");
  if (name == "ceiling") return written("(({2}){0} >= {0} ? ({2}){0} : ({2}){0} + 1)");
  if (name == "isnan") return written("({0} != {0})");
  if (name == "atan" && values.size() == 2) return library("atan2");
  if (!kOfLibrary.contains(name) ||
      !std::ranges::all_of(types, [&](const Type& one) { return areSame(one, type); }))
    refuseIntrinsic(name);
  return library(kOfLibrary.at(name).empty() ? name : kOfLibrary.at(name));
}

/// In the order of the elements, as gfortran has it in line and in its library.
Operand Translator::reductionOf(const Node& call) {
  const std::string& name = call.text();
  const Type& type = call.type();
  const bool isOfMask = name == "count" || name == "any" || name == "all";
  const std::vector<int> arguments = name == "dot_product"
                                         ? argumentsOf(call, {"vector_a", "vector_b"})
                                     : isOfMask ? argumentsOf(call, {"mask", "dim", "kind"})
                                                : argumentsOf(call, {"array", "dim", "mask"});
  // A scalar is worked out whole before any loop around it.
  const Meanwhile early(swept_, call.rank() == 0 ? std::set<const Variable*>() : swept_);
  hasReadSwept_ = hasReadSwept_ || call.rank() == 0;
  Operand terms = operandOf(arguments[0]);
  if (type.category() == Type::COMPLEX ||
      (name == "dot_product" && type.category() == Type::LOGICAL))
    refuseIntrinsic(name);
  if (name == "dot_product") {
    const Operand other = operandOf(arguments[1]);
    terms = elementwise(type, {terms, other},
                        [this, type, left = terms.type, right = other.type](const Values& values) {
                          return arithmetic("*", type, converted(values[0], left, type),
                                            converted(values[1], right, type));
                        });
  }
  std::optional<Operand> mask;
  if (!isOfMask && arguments.size() > 2 && arguments[2] != 0) {
    conform(terms.shape, mask.emplace(operandOf(arguments[2])).shape);
    extend(terms.reads, mask->reads);
  }
  Operand made = outOfStep({type, {}, {}, terms.reads});
  std::optional<int64_t> along;
  if (name != "dot_product" && arguments[1] != 0) {
    along = dimensionIn(arguments[1], terms.shape.size());
    made.shape = terms.shape;
    made.shape.erase(made.shape.begin() + *along);
  }
  made.at = [this, name, type, terms, mask, along](const Position& outer) {
    const bool isReal = type.category() == Type::REAL;
    const bool isExtreme = name.ends_with("val");
    const std::string sign = name == "maxval" ? "-" : "";
    const std::string suffix = type.kind() == 4 ? "f" : "";
    const std::string largest = isReal ? (type.kind() == 4 ? "__FLT_MAX__" : "__DBL_MAX__")
                                       : std::to_string(INT64_MAX >> (64 - 8 * type.kind()));
    const std::string start = !isExtreme ? (name == "product" || name == "all" ? "1" : "0")
                              : isReal   ? fmt::format("{}__builtin_inf{}()", sign, suffix)
                                         : sign + largest + (sign.empty() ? "" : " - 1");
    const std::string result = variables_.freshName(name);
    // 1 once there is an element, and 2 once one is a number.
    const std::string seen = isExtreme && isReal ? variables_.freshName("seen") : "";
    emit(fmt::format("{} {} = {};",
                     type.category() == Type::LOGICAL ? "int" : spelledInC(tree_, type), result,
                     start));
    if (!seen.empty()) emit(fmt::format("int {} = 0;", seen));
    emit(sweep(along ? Position{terms.shape[*along]} : terms.shape, [&](const Position& inner) {
      Position at =
          along ? Position(outer.begin(), outer.begin() + std::ssize(terms.shape) - 1) : inner;
      if (along) at.insert(at.begin() + *along, inner[0]);
      const std::string condition = mask ? fmt::format("if ({}) ", mask->at(at).real) : "";
      emit(condition + captured([&] {
             const std::string term = (isExtreme ? shared(terms.at(at), type) : terms.at(at)).real;
             const char* pattern = name == "maxval"    ? "{0} = {1} > {0} ? {1} : {0};"
                                   : name == "minval"  ? "{0} = {1} < {0} ? {1} : {0};"
                                   : name == "product" ? "{0} = {0} * {1};"
                                   : name == "any"     ? "{0} = {0} | {1};"
                                   : name == "all"     ? "{0} = {0} & {1};"
                                                       : "{0} = {0} + {1};";
             emit(fmt::format(fmt::runtime(pattern), result, term));
             if (!seen.empty()) emit(fmt::format("{0} = {0} | ({1} == {1} ? 3 : 1);", seen, term));
           }));
    }));
    if (seen.empty()) return Value{result};
    return Value{fmt::format("({0} == 0 ? {1}{2} : {0} == 1 ? __builtin_nan{3}(\"\") : {4})", seen,
                             sign, largest, suffix, result)};
  };
  if (made.shape.empty())
    made = {type, {}, [value = made.at({})](const Position&) { return value; }};
  return made;
}

Operand Translator::rearrangementOf(const Node& call) {
  const std::string& name = call.text();
  const std::vector<int> arguments = name == "transpose" ? argumentsOf(call, {"matrix"})
                                     : name == "spread"
                                         ? argumentsOf(call, {"source", "dim", "ncopies"})
                                         : argumentsOf(call, {"array", "shift", "dim"});
  Operand made = outOfStep(operandOf(arguments[0]));
  std::function<void(Position&)> move = [](Position& at) { std::swap(at[0], at[1]); };
  if (name == "transpose") {
    move(made.shape);
  } else if (name == "spread") {
    const int64_t along = dimensionIn(arguments[1], made.shape.size() + 1);
    made.shape.insert(made.shape.begin() + along, indexOf(arguments[2]));
    move = [along](Position& at) { at.erase(at.begin() + along); };
  } else {
    const int64_t along = arguments[2] != 0 ? dimensionIn(arguments[2], made.shape.size()) : 0;
    const Index count = made.shape[along];
    const std::optional<int64_t> shift = indexOf(arguments[1]).constant();
    if (!shift) refuseIntrinsic(name);
    if (std::abs(*shift) > 1) require(fmt::format("{} >= {}", count.text(), std::abs(*shift)));
    move = [=](Position& at) {
      const Index moved = at[along] + *shift;
      at[along] = Index::term(
          *shift > 0 ? fmt::format("({0} < {1} ? {0} : {2})", moved.text(), count.text(),
                                   (moved - count).text())
                     : fmt::format("({0} >= 0 ? {0} : {1})", moved.text(), (moved + count).text()));
    };
  }
  made.at = [inner = made.at, move](Position at) {
    move(at);
    return inner(at);
  };
  return made;
}

}  // namespace tunectl::fortran
