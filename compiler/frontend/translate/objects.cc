// Translator: the fields of structs and classes, and how objects of C++ come to be.

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <fmt/core.h>

#include "compiler/frontend/facts/classes.h"
#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/memory/paths.h"
#include "compiler/frontend/translate/translator.h"

namespace tunectl::frontend {
namespace {

void requirePlain(const clang::FieldDecl& field, SourceLocation where) {
  const clang::RecordDecl& record = *field.getParent();
  if (record.isUnion()) refuse(where, fmt::format("'{}' is a member of a union", field));
  if (field.isBitField()) refuse(where, fmt::format("'{}' is a bit-field", field));
  if (field.hasAttr<clang::PackedAttr>() || record.hasAttr<clang::PackedAttr>() ||
      record.hasAttr<clang::MaxFieldAlignmentAttr>()) {
    refuse(where, fmt::format("'{}' is a field of a packed struct", field));
  }
}

}  // namespace

Place Translator::thisObject(Where where) {
  if (frame_.isInLambda()) return captured(nullptr, where).value();
  if (frame_.object) return *frame_.object;
  const QualType type = llvm::cast<clang::CXXMethodDecl>(site.function)->getThisType();
  const QualType reference = context.getLValueReferenceType(type->getPointeeType());
  return outerPlaceOf(site, program.standIn("this", "this", reference), "(*this)");
}

Place Translator::member(const Place& whole, const clang::FieldDecl& field, Where where) {
  if (whole.isNull()) refuse(where, "this goes through a null pointer");
  const auto* owner = dyn_cast<clang::CXXRecordDecl>(field.getParent());
  if (owner && owner->isLambda() && !whole.isTemporary()) return captureByName(whole, field, where);
  const clang::RecordDecl* record = whole.typeAt(whole.steps.size())->getAsRecordDecl();
  if (owner && !(record && offsetIn(*record, field))) {
    refuse(where, fmt::format("'{}' lies in a virtual base, or in several bases", field),
           "bind a reference to it before the loops");
  }
  return whole.field(field);
}

Place Translator::selected(const clang::MemberExpr& expr) {
  const Where where = expr.getExprLoc();
  const clang::Expr& base = *expr.getBase();
  const auto* field = dyn_cast<clang::FieldDecl>(expr.getMemberDecl());
  if (!field) {
    discard(base);
    if (!variableOf(&expr)) refuse(where, "pointers to functions are not supported");
    return bindingOf(*variableOf(&expr), where).home;
  }
  const Place whole = expr.isArrow() || !base.isGLValue() ? pointer(base) : lvalue(base);
  if (!whole.isNull() && !isPun(whole)) requirePlain(*field, where);
  const Place part = member(whole, *field, where);
  return field->getType()->isReferenceType() ? *load(part, where).place : part;
}

/// The place as an object of a base class, or again of a class that it is known to have.
Place Translator::seenAs(Place place, QualType type, Where where) {
  if (place.isNull()) return place;
  const QualType own = place.typeAt(place.steps.size());
  const clang::CXXRecordDecl* record = own->getAsCXXRecordDecl();
  const bool isOwn = context.hasSameUnqualifiedType(own, type);
  if (!isOwn && !(record && record->isDerivedFrom(type->getAsCXXRecordDecl())))
    refuse(where, "this takes an object for one of a derived class", "cast it before the loops");
  place.sliced = isOwn ? QualType() : type;
  return place;
}

/// A pointer or an integer inside a temporary is followed as a variable is.
std::optional<Place> Translator::variableFor(const Place& part) {
  const bool isPointer = part.type()->isPointerType();
  if (!part.isTemporary() || part.steps.empty() ||
      !(isPointer || (part.type()->isIntegerType() && part.steps[0].field))) {
    return std::nullopt;
  }
  const clang::FieldDecl* last = nullptr;
  for (const Place::Step& step : part.steps) last = step.field ? step.field : last;
  std::string key = std::to_string(part.root.instance);
  std::string name = part.root.text;
  for (const auto& [number, step] : llvm::enumerate(part.steps)) {
    if (step.kind == Place::Step::Kind::Pointee ||
        (step.field && step.field->getParent()->isUnion()))
      return std::nullopt;
    const auto index = step.field ? offsetOfStep(part, number) : Polynomial(step.index).constant();
    if (!index) {
      unrollAround(normalized(step.index));
      if (!isPointer && !lessons.grew) lessons.learn(lessons.indexed, last);
      return std::nullopt;
    }
    key += fmt::format(".{}", *index);
    if (!step.field) name += fmt::format("_{}", *index);
    if (step.field && fieldsOf(*part.typeAt(number)->getAsRecordDecl()).size() > 1)
      name += "_" + llvm::StringRef(plainNameOf(*step.field)).trim('_').str();
  }
  if (!isPointer && lessons.indexed.contains(last)) return std::nullopt;
  const VarDecl& variable = program.standIn(key, name, part.type());
  Place home{part.root};
  home.root = {&variable, name + " " + key, part.type(), part.root.instance};
  home.root.loopsAround = part.root.loopsAround;
  return bindings_.try_emplace(&variable, Binding{home}).first->second.home;
}

/// A temporary that a reference can refer to. `staysValid` is as for a variable.
Place Translator::holding(const Value& value, QualType type, bool staysValid, Where where) {
  Place home = temporary("value", type);
  const VarDecl& variable = program.standIn(std::to_string(home.root.instance), "value", type);
  home.root.variable = &variable;
  Binding& binding = bindings_[&variable] = {home};
  const Expr number = value.number ? convert(scalarOf(type, where), value.number) : nullptr;
  if (number && type.isConstQualified() && canRepeat(number, staysValid)) {
    binding.known.number = number;
  } else {
    store(home, value, where);
  }
  return home;
}

Place Translator::materialized(const clang::Expr& expr, QualType type, bool staysValid) {
  if (type->isScalarType()) {
    const SaveAndRestore eager(eager_, eager_ || type->isIntegerType());
    return holding(value(expr), type, staysValid, expr.getExprLoc());
  }
  const Place place = temporary("value", type);
  initialize(place, expr);
  return place;
}

void Translator::requireIdleDestructor(QualType type, Where where) {
  if (hasIdleDestructor(type)) return;
  refuse(where,
         fmt::format("the destructor of '{}' has effects",
                     spellingOf(type.getUnqualifiedType(), context)),
         "make the object before the loops, and pass it by reference");
}

/// False, with nothing done, unless the initialiser is of a kind that only C++ has.
bool Translator::initializeObject(const Place& place, const clang::Expr& expr) {
  const Where where = expr.getExprLoc();
  const auto* conversion = dyn_cast<clang::CastExpr>(&expr);
  const bool isObject = program.isCpp() && expr.isPRValue() && expr.getType()->isRecordType();
  if (isObject) requireIdleDestructor(expr.getType(), where);
  if (const auto* made = dyn_cast<clang::CXXConstructExpr>(&expr)) {
    construct(place, *made);
  } else if (const auto* copied = dyn_cast<clang::ArrayInitLoopExpr>(&expr)) {
    if (!expr.getType().isTriviallyCopyableType(context)) refuse(where, "this copies objects");
    copy(place, lvalue(*copied->getCommonExpr()->getSourceExpr()), where);
  } else if (!isObject) {
    return false;
  } else if (const auto* bound = dyn_cast<clang::CXXBindTemporaryExpr>(&expr)) {
    initialize(place, *bound->getSubExpr());
  } else if (conversion && conversion->getSubExpr()->isPRValue() &&
             context.hasSameUnqualifiedType(expr.getType(), conversion->getSubExpr()->getType())) {
    initialize(place, *conversion->getSubExpr());
  } else if (const auto* lambda = dyn_cast<clang::LambdaExpr>(&expr)) {
    for (const auto [field, given] :
         llvm::zip(lambda->getLambdaClass()->fields(), lambda->capture_inits())) {
      if (!given) refuse(where, "this captures an array of variable length");
      initializeField(place, *field, *given);
    }
  } else if (const auto* invocation = dyn_cast<clang::CallExpr>(&expr)) {
    call(*invocation, {.result = place});
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expr)) {
    const auto arm = [&](const clang::Expr* given) {
      return [&, given] { return initialize(place, *given), Value(); };
    };
    choose(truth(*choice->getCond()), where, arm(choice->getTrueExpr()),
           arm(choice->getFalseExpr()));
  } else if (const auto* list = dyn_cast<clang::CXXStdInitializerListExpr>(&expr)) {
    const auto fields = fieldsOf(*expr.getType()->getAsRecordDecl());
    const Place entries = lvalue(*list->getSubExpr());
    store(place.field(*fields.at(0)), {nullptr, entries.firstElement()}, where);
    store(place.field(*fields.at(1)), {storage.extentOf(entries, where)}, where);
  } else {
    refuse(where, "this way to make an object is not supported", "make it before the loops");
  }
  return true;
}

/// Since only its value matters, data may choose which object it is.
Translator::Value Translator::copiedObject(const clang::Expr& expr) {
  const auto* choice = dyn_cast<clang::ConditionalOperator>(expr.IgnoreParenNoopCasts(context));
  if (!choice || !choice->isGLValue()) return load(lvalue(expr), expr.getExprLoc());
  const auto arm = [&](const clang::Expr* given) {
    return [this, given] { return given->isGLValue() ? copiedObject(*given) : value(*given); };
  };
  return choose(truth(*choice->getCond()), expr.getExprLoc(), arm(choice->getTrueExpr()),
                arm(choice->getFalseExpr()));
}

void Translator::initializeField(const Place& whole, const clang::FieldDecl& field,
                                 const clang::Expr& given) {
  const Where where = given.getExprLoc();
  const SaveAndRestore around(frame_);
  if (isa<clang::CXXDefaultInitExpr>(given)) frame_ = {.object = whole};
  const Place part = member(whole, field, where);
  if (field.getType()->isReferenceType()) {
    store(part, {nullptr, lvalue(given)}, where);
  } else {
    initialize(part, given);
  }
}

void Translator::construct(const Place& place, const clang::CXXConstructExpr& expr) {
  const Where where = expr.getExprLoc();
  const clang::CXXConstructorDecl& constructor = *expr.getConstructor();
  if (place.isArray()) {
    if (constructor.isTrivial() && !expr.requiresZeroInitialization()) return;
    return repeat(storage.extentOf(place, where), true, where,
                  [&](const Expr& i) { construct(place.firstElement().advanced(i, where), expr); });
  }
  if (expr.requiresZeroInitialization())
    initialize(place, clang::ImplicitValueInitExpr(place.type()));
  if (constructor.isTrivial()) {
    if (expr.getNumArgs() == 1) copy(place, lvalue(*expr.getArg(0)), where);
    return;
  }
  if (constructor.getParent()->getNumVBases() > 0) refuse(where, "this class has a virtual base");
  const auto arguments = mapped(expr.arguments(), [](const clang::Expr* one) { return one; });
  inlined(expr, definitionOf(constructor, where), nullptr, arguments, {.object = place});
}

void Translator::runInitializers(const clang::CXXConstructorDecl& constructor) {
  const Place object = *frame_.object;
  for (const clang::CXXCtorInitializer* one : constructor.inits()) {
    const clang::Expr& given = *one->getInit();
    if (one->isIndirectMemberInitializer()) refuse(given.getExprLoc(), "this sets part of a union");
    if (const clang::FieldDecl* field = one->getMember()) {
      if (!isPun(object)) requirePlain(*field, given.getExprLoc());
      initializeField(object, *field, given);
    } else {
      initialize(seenAs(object, given.getType(), given.getExprLoc()), given);
    }
  }
}

}  // namespace tunectl::frontend
