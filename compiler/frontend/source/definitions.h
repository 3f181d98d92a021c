#pragma once

#include <vector>

namespace clang {
class ASTContext;
class FunctionDecl;
}  // namespace clang

namespace tunectl::frontend {

/// The functions that the user's files define, in their order. In C++ those are methods and lambdas
/// too, and each instance of a template. A range-for anywhere becomes the `for` that it stands for.
std::vector<const clang::FunctionDecl*> prepareDefinitions(clang::ASTContext& context);

}  // namespace tunectl::frontend
