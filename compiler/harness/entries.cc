#include "compiler/harness/entries.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <fmt/format.h>

#include "compiler/frontend/facts/names.h"
#include "compiler/frontend/source/diagnostics.h"

namespace tunectl::harness {
namespace {

using clang::QualType;
using frontend::spellingOf;

/// A name for the type that means the same at the end of any file that has the type.
std::string spell(QualType type, const clang::ASTContext& context) {
  if (type->isPointerType()) return "void *";
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    type = enumeration->getDecl()->getIntegerType();
  }
  if (type->isArithmeticType()) type = type.getCanonicalType();
  return type.getUnqualifiedType().getAsString(context.getPrintingPolicy());
}

std::string callInC(const clang::FunctionDecl& function, const std::vector<std::string>& arguments,
                    const std::string& resultAddress) {
  std::string call = fmt::format("tunectl_function({})", fmt::join(arguments, ", "));
  if (!resultAddress.empty()) {
    call = fmt::format(
        "__auto_type tunectl_result = {};\n"
        "  __builtin_memcpy({}, &tunectl_result, sizeof tunectl_result)",
        call, resultAddress);
  }
  return fmt::format("__typeof__({0}) *volatile tunectl_function = {0};\n  {1};", function, call);
}

std::string callInCpp(const clang::FunctionDecl& function, std::vector<std::string> arguments,
                      const std::string& resultAddress) {
  const clang::ASTContext& context = function.getASTContext();
  if (isa<clang::CXXConstructorDecl, clang::CXXDestructorDecl>(function)) {
    throw InputError({frontend::locate(context.getSourceManager(), function.getLocation()),
                      "a constructor or a destructor cannot be called alone",
                      "tune the whole program with `tunectl optimize`"});
  }
  const QualType signature = context.getFunctionTypeWithExceptionSpec(
      function.getType().getCanonicalType(), clang::FunctionProtoType::ExceptionSpecInfo());
  QualType pointer = context.getPointerType(signature);
  std::string callee = "tunectl_function";
  if (const QualType object = objectTypeOf(function); !object.isNull()) {
    pointer = context.getMemberPointerType(signature, object->getPointeeType().getTypePtr());
    callee = fmt::format("(({}).*tunectl_function)", arguments.back());
    arguments.pop_back();
  }
  std::string call = fmt::format("{}({})", callee, fmt::join(arguments, ", "));
  if (!resultAddress.empty()) {
    call = fmt::format(
        "struct tunectl_result {{ {}; static void *operator new(__SIZE_TYPE__, void *tunectl_at) "
        "{{ return tunectl_at; }} }};\n    new ({}) tunectl_result{{{}}}",
        spellingOf(function.getReturnType(), context, "tunectl_it"), resultAddress, call);
  }
  // No exception may reach the runner.
  return fmt::format("[&]() noexcept {{\n    {} = &::{};\n    {};\n  }}();",
                     spellingOf(pointer.withVolatile(), context, "tunectl_function"),
                     frontend::writtenNameOf(function), call);
}

}  // namespace

std::string addressOf(size_t buffer) { return fmt::format("tunectl_buffers[{}]", buffer); }

std::string load(QualType type, const std::string& address, const clang::ASTContext& context) {
  if (!context.getLangOpts().CPlusPlus)
    return fmt::format("*({} *){}", spell(type, context), address);
  const QualType value = type.getNonReferenceType();
  const std::string object =
      fmt::format("*({}){}{}", spellingOf(context.getPointerType(value), context),
                  type->isReferenceType() ? "*(void **)" : "", address);
  if (type->isLValueReferenceType() || type->isScalarType()) return object;
  return fmt::format("static_cast<{}>({})",
                     spellingOf(context.getRValueReferenceType(value), context), object);
}

/// The program has no arguments, but may look at some all the same.
std::string commandLineFor(const clang::ParmVarDecl& parameter) {
  constexpr size_t kWords = 32;
  if (!parameter.getType()->isPointerType()) return "1";
  const clang::ASTContext& context = parameter.getASTContext();
  if (!context.getLangOpts().CPlusPlus) {
    return fmt::format("(void *)(char *[]){{{}, 0}}",
                       fmt::join(std::vector<std::string>(kWords, R"((char[]){"1"})"), ", "));
  }
  return fmt::format(
      R"(({})[] {{ static char tunectl_w[] = "1", *tunectl_v[] = {{{}, 0}}; return tunectl_v; }}())",
      spellingOf(parameter.getType(), context),
      fmt::join(std::vector<std::string>(kWords, "tunectl_w"), ", "));
}

/// The volatile pointer keeps the function as an outside caller sees it: whole, and not
/// specialised.
std::string entry(const char* name, const clang::FunctionDecl& function,
                  std::vector<std::string> arguments, const std::string& resultAddress) {
  const std::string result = function.getReturnType()->isVoidType() ? "" : resultAddress;
  const std::string call = function.getASTContext().getLangOpts().CPlusPlus
                               ? callInCpp(function, std::move(arguments), result)
                               : callInC(function, arguments, result);
  const std::string macro = function.getIdentifier() ? fmt::format("#undef {}\n", function) : "";
  return fmt::format("\n\n{}void {}(void *const *tunectl_buffers) {{\n  {}\n}}\n", macro, name,
                     call);
}

}  // namespace tunectl::harness
