#include "tests/random/fortran_form.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <fmt/format.h>

#include "base/child.h"
#include "base/files.h"
#include "compiler/fortran/host/sites.h"
#include "compiler/fortran/passages/translation.h"
#include "compiler/frontend/unit.h"

namespace tunectl::random {
namespace {

using clang::BinaryOperator;
using llvm::cast;
using llvm::dyn_cast;

class FortranWriter {
 public:
  FortranWriter(const clang::FunctionDecl& function, Dice& dice)
      : context_(function.getASTContext()), dice_(dice), body_(textOf(function.getBody())) {}

  std::string text() const { return declarations_ + body_; }

  std::string typeOf(clang::QualType type) const {
    return fmt::format("{}({})", type->isFloatingType() ? "real" : "integer", kindOf(type));
  }

 private:
  /// While a loop is written as sections.
  struct Section {
    const clang::ValueDecl* counter;
    std::string first, last, step;
    int ranges = 0;
    bool isPossible = true;
  };

  int64_t kindOf(clang::QualType type) const {
    return context_.getTypeSizeInChars(type).getQuantity();
  }

  std::string converted(const std::string& text, clang::QualType from, clang::QualType to) const {
    if (typeOf(from) == typeOf(to)) return text;
    return fmt::format("{}({}, {})", to->isFloatingType() ? "real" : "int", text, kindOf(to));
  }

  std::string nameOf(const clang::ValueDecl* variable) {
    if (llvm::isa<clang::ParmVarDecl>(variable)) return variable->getNameAsString();
    const auto [known, isNew] =
        names_.emplace(variable, fmt::format("{}_{}", variable->getName().str(), names_.size()));
    if (isNew)
      declarations_ += fmt::format("{} :: {}\n", typeOf(variable->getType()), known->second);
    return known->second;
  }

  std::string conditionOf(const clang::Expr* expr) {
    static const std::map<std::string, std::string> signs = {
        {"&&", ".and."}, {"||", ".or."}, {"!=", "/="}};
    expr = expr->IgnoreParens();
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr);
        unary && unary->getOpcode() == clang::UO_LNot)
      return "(.not. " + conditionOf(unary->getSubExpr()) + ')';
    const auto* binary = dyn_cast<BinaryOperator>(expr);
    if (binary == nullptr || !(binary->isLogicalOp() || binary->isComparisonOp()))
      return '(' + valueOf(expr) + " /= 0)";
    const std::string sign = binary->getOpcodeStr().str();
    const auto side = [&](const clang::Expr* one) {
      return binary->isLogicalOp() ? conditionOf(one) : valueOf(one);
    };
    const std::string left = side(binary->getLHS());
    return fmt::format("({} {} {})", left, signs.contains(sign) ? signs.at(sign) : sign,
                       side(binary->getRHS()));
  }

  static std::string operation(const std::string& left, const std::string& sign,
                               const std::string& right) {
    static const std::map<std::string, std::string> functions = {
        {"%", "mod"}, {"&", "iand"}, {"^", "ieor"}, {">>", "shifta"}};
    return functions.contains(sign) ? fmt::format("{}({}, {})", functions.at(sign), left, right)
                                    : fmt::format("{} {} {}", left, sign, right);
  }

  std::string subscriptOf(const clang::Expr* index, int& ranges) {
    const auto* sum = dyn_cast<BinaryOperator>(index->IgnoreParenImpCasts());
    const bool isMoved =
        sum && sum->getOpcode() == clang::BO_Add && sum->getRHS()->isIntegerConstantExpr(context_);
    const auto* name =
        dyn_cast<clang::DeclRefExpr>((isMoved ? sum->getLHS() : index)->IgnoreParenImpCasts());
    if (!section_ || name == nullptr || name->getDecl() != section_->counter) return valueOf(index);
    section_->isPossible = section_->isPossible && ++ranges == 1;
    ++section_->ranges;
    const std::string offset = isMoved ? " + " + valueOf(sum->getRHS()) : "";
    return fmt::format("{1}{0}:{2}{0}:{3}", offset, section_->first, section_->last,
                       section_->step);
  }

  std::string elementOf(const clang::Expr* expr) {
    std::vector<std::string> subscripts;
    int ranges = 0;
    while (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(expr)) {
      subscripts.push_back(subscriptOf(element->getIdx(), ranges));
      expr = element->getBase()->IgnoreParenImpCasts();
    }
    return fmt::format("{}({})", valueOf(expr), fmt::join(subscripts, ", "));
  }

  std::string callOf(const clang::CallExpr& call) {
    const llvm::StringRef name = call.getDirectCallee()->getName();
    const std::string first = valueOf(call.getArg(0));
    if (call.getNumArgs() == 1)
      return fmt::format("{}({})", name.contains("sqrt") ? "sqrt" : "abs", first);
    // Of NaNs and zeros, Fortran's `max` gives either.
    return fmt::format("merge({0}, {1}, {0} {2} {1})", first, valueOf(call.getArg(1)),
                       name.contains("max") ? '>' : '<');
  }

  std::string valueOf(const clang::Expr* expr) {
    const int64_t kind = expr->getType()->isArithmeticType() ? kindOf(expr->getType()) : 0;
    if (const auto* inner = dyn_cast<clang::ParenExpr>(expr))
      return '(' + valueOf(inner->getSubExpr()) + ')';
    if (const auto* number = dyn_cast<clang::IntegerLiteral>(expr))
      return fmt::format("{}_{}", number->getValue().getSExtValue(), kind);
    if (const auto* number = dyn_cast<clang::FloatingLiteral>(expr))
      return fmt::format("{:.6f}_{}", number->getValueAsApproximateDouble(), kind);
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(expr)) {
      if (section_ && name->getDecl() == section_->counter) section_->isPossible = false;
      return nameOf(name->getDecl());
    }
    if (const auto* change = dyn_cast<clang::CastExpr>(expr))
      return converted(valueOf(change->getSubExpr()), change->getSubExpr()->getType(),
                       expr->getType());
    if (const auto* call = dyn_cast<clang::CallExpr>(expr)) return callOf(*call);
    if (const auto* choice = dyn_cast<clang::ConditionalOperator>(expr))
      return fmt::format("merge({}, {}, {})", valueOf(choice->getTrueExpr()),
                         valueOf(choice->getFalseExpr()), conditionOf(choice->getCond()));
    if (expr->isKnownToHaveBooleanValue() && llvm::isa<BinaryOperator, clang::UnaryOperator>(expr))
      return fmt::format("merge(1, 0, {})", conditionOf(expr));
    if (const auto* unary = dyn_cast<clang::UnaryOperator>(expr))
      return "(-" + valueOf(unary->getSubExpr()) + ')';
    if (const auto* binary = dyn_cast<BinaryOperator>(expr))
      return operation(valueOf(binary->getLHS()), binary->getOpcodeStr().str(),
                       valueOf(binary->getRHS()));
    return elementOf(expr);
  }

  std::string assignmentOf(const BinaryOperator& assignment) {
    const std::string target = valueOf(assignment.getLHS());
    std::string value = valueOf(assignment.getRHS());
    if (const auto* update = dyn_cast<clang::CompoundAssignOperator>(&assignment)) {
      const clang::QualType type = update->getComputationResultType();
      value = operation(converted(target, update->getType(), type),
                        update->getOpcodeStr().drop_back().str(),
                        '(' + converted(value, update->getRHS()->getType(), type) + ')');
      value = converted(value, type, update->getType());
    }
    return target + " = " + value + '\n';
  }

  /// Empty where the loop's body is no assignment to a row, with or without a mask.
  std::string withoutLoop(const clang::Stmt* body, const Section& range) {
    const auto only = [](const clang::Stmt* stmt) {
      const auto* block = dyn_cast<clang::CompoundStmt>(stmt);
      return block && block->size() == 1 ? block->body_front() : stmt;
    };
    const auto* branch = dyn_cast<clang::IfStmt>(only(body));
    const auto* assignment =
        dyn_cast<BinaryOperator>(only(branch && !branch->getElse() ? branch->getThen() : body));
    if (assignment == nullptr) return "";
    const auto isRow = [&](const std::function<void()>& write) {
      section_ = range;
      write();
      const Section written = *std::exchange(section_, std::nullopt);
      return written.isPossible && written.ranges > 0;
    };
    std::string mask;
    std::string text;
    if (!isRow([&] { valueOf(assignment->getLHS()); })) return "";
    if (dice_.percent(70) && isRow([&] { text = assignmentOf(*assignment); }) &&
        (!branch || isRow([&] { mask = "where " + conditionOf(branch->getCond()); })))
      return mask + text;
    return fmt::format("forall ({} = {}:{}:{}{}) {}", nameOf(range.counter), range.first,
                       range.last, range.step, branch ? ", " + conditionOf(branch->getCond()) : "",
                       assignmentOf(*assignment));
  }

  std::string loopOf(const clang::ForStmt& loop) {
    const auto& test = *cast<BinaryOperator>(loop.getCond());
    const auto* declaration = dyn_cast<clang::DeclStmt>(loop.getInit());
    const auto* stepping = dyn_cast<BinaryOperator>(loop.getInc());
    const bool isRising = test.getOpcode() == clang::BO_LT;
    const Section range = {
        cast<clang::DeclRefExpr>(test.getLHS()->IgnoreImpCasts())->getDecl(),
        valueOf(declaration ? cast<clang::VarDecl>(declaration->getSingleDecl())->getInit()
                            : cast<BinaryOperator>(loop.getInit())->getRHS()),
        valueOf(test.getRHS()) + (isRising ? " - 1" : ""),
        (isRising ? "" : "-") + (stepping ? valueOf(stepping->getRHS()) : "1")};
    if (const std::string text = dice_.percent(50) ? withoutLoop(loop.getBody(), range) : "";
        !text.empty())
      return text;
    return fmt::format("do {} = {}, {}, {}\n{}end do\n", nameOf(range.counter), range.first,
                       range.last, range.step, textOf(loop.getBody()));
  }

  std::string textOf(const clang::Stmt* stmt) {
    if (const auto* loop = dyn_cast<clang::ForStmt>(stmt)) return loopOf(*loop);
    if (const auto* assignment = dyn_cast<BinaryOperator>(stmt)) return assignmentOf(*assignment);
    if (llvm::isa<clang::BreakStmt>(stmt)) return "exit\n";
    if (llvm::isa<clang::ContinueStmt>(stmt)) return "cycle\n";
    std::string text;
    if (const auto* branch = dyn_cast<clang::IfStmt>(stmt)) {
      text = "if " + conditionOf(branch->getCond()) + " then\n";
      text += textOf(branch->getThen());
      return text + (branch->getElse() ? "else\n" + textOf(branch->getElse()) : "") + "end if\n";
    }
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(stmt)) {
      for (const clang::Decl* one : declarations->decls()) {
        const std::string name = nameOf(cast<clang::VarDecl>(one));
        text += name + " = " + valueOf(cast<clang::VarDecl>(one)->getInit()) + '\n';
      }
      return text;
    }
    for (const clang::Stmt* inner : stmt->children()) text += textOf(inner);
    return text;
  }

  const clang::ASTContext& context_;
  Dice& dice_;
  std::map<const clang::ValueDecl*, std::string> names_;
  std::string declarations_;
  std::optional<Section> section_;
  std::string body_;
};

v1::Source sourceOf(const std::string& path, const std::string& text) {
  v1::Source source;
  source.mutable_main()->set_path(path);
  source.mutable_main()->set_text(text);
  return source;
}

}  // namespace

Nest inFortran(Nest nest, Dice& dice) {
  const frontend::Unit unit(sourceOf("nest.c", nest.text));
  const clang::FunctionDecl& function = unit.definition("kernel");
  const FortranWriter writer(function, dice);
  const bool mayOverlap = dice.percent(30);
  std::string names = "n, m, steps, side, wide";
  std::string prototype = "int, int, int, int, int";
  std::string given;
  std::string taken;
  for (size_t k = 0; k < nest.arrays.size(); ++k) {
    Nest::Array& array = nest.arrays[k];
    clang::QualType element = function.getParamDecl(k + 5)->getType();
    while (!element->isArithmeticType())
      element = clang::QualType(element->getPointeeOrArrayElementType(), 0);
    const bool isFlat = array.layout == Nest::Layout::Flat;
    const auto declared = [&](const char* attributes, const std::string& bounds) {
      return fmt::format("{}{} :: {}({})\n", writer.typeOf(element), attributes, array.name,
                         fmt::join(std::vector(isFlat ? 1 : array.rank, bounds), ", "));
    };
    const std::string whole = fmt::format("0:{}**{} - 1", array.extent(), isFlat ? array.rank : 1);
    given += declared(", target", whole);
    taken += mayOverlap && dice.percent(50) ? declared(", pointer, intent(in)", ":")
             : mayOverlap || dice.percent(40)
                 ? declared(mayOverlap ? ", target" : "", "0:")
                 : declared("", isFlat ? "0:*" : fmt::format("0:{} - 1", array.extent()));

    names += ", " + array.name;
    prototype += ", void *";
    array.layout = Nest::Layout::Flat;
  }
  nest.fortranText = fmt::format(
      "module tunectl_module\nimplicit none\ncontains\n"
      "subroutine kernel({0})\ninteger, intent(in) :: n, m, steps, side, wide\n{1}{2}end "
      "subroutine\n"
      "subroutine tunectl_entry({0}) bind(C)\ninteger, value :: n, m, steps, side, wide\n{3}"
      "call kernel({0})\nend subroutine\nend module\n",
      names, taken, writer.text(), given);
  nest.arrays.pop_back();
  Nest caller = nestOf(nest.arrays, fmt::format("tunectl_entry({});\n", names), !mayOverlap);
  caller.text.insert(0, fmt::format("void tunectl_entry({});\n", prototype));
  caller.fortranText = nest.fortranText;
  caller.isRelaxed = nest.isRelaxed;
  caller.isTraceable = false;
  return caller;
}

FortranNest::FortranNest(const Nest& nest) : caller_(nest.text) {
  const TemporaryFolder folder;
  fortran::tree::Request request;
  request.set_path(folder.write("nest.f90", nest.fortranText));
  request.set_folder(folder.path());
  request.set_integer_kind(4);
  request.set_real_kind(4);
  request.set_double_kind(8);
  fortran::Tree tree;
  Child({.arguments = {TUNECTL_BIN_DIR "/tune-fortran"}}).call(request, tree, 60);
  if (tree.has_fault()) throw InternalError(tree.fault().cause());
  fortran::Translation made = fortran::translate({tree, {nest.fortranText}, {}}, nest.fortranText);
  source_ = sourceOf("nest.f90", made.text);
  *source_.mutable_fortran() = made.source;
  source_.mutable_fortran()->set_text(nest.fortranText);
  if (fortran::findPassage(made.source, "kernel") == nullptr)
    throw InputError("the nest is not one passage");
}

host::BoundKernel FortranNest::kernel() const {
  host::BoundKernel bound = frontend::Unit(source_).kernel("kernel");
  fortran::bindToFortran(bound, "nest.f90", *fortran::findPassage(source_.fortran(), "kernel"),
                         source_.fortran());
  return bound;
}

Variant FortranNest::variantWith(const host::Binding& binding, const host::TunedCode& code) const {
  fortran::HostText text("nest.f90", source_.fortran());
  fortran::addTunedCalls(text, *fortran::findPassage(source_.fortran(), "kernel"), binding, code,
                         /*isInReference=*/false);
  return {.file = code.helpers + text.functions() + caller_, .fortran = text.fortran()};
}

}  // namespace tunectl::random
