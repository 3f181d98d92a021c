#pragma once

#include "compiler/codegen/nest.h"

namespace tunectl::codegen {

/// The values that one subscript takes within an iteration of some outer loops.
struct Window {
  ir::Expr first;   ///< Of those loops' counters.
  ir::Expr extent;  ///< Of the symbols alone.
};

/// `values` is { counters of the outer loops -> [subscript] }.
Window windowOf(const isl::map& values, const Names& counters);
/// The same, but a long window shrinks with the problem, so that small ones clear little memory.
Window tightWindowOf(const isl::map& values, const Names& counters);

/// The variable that holds the number of the running thread, inside a parallel loop.
ir::Expr threadNumber();

/// Adds a dense buffer with one dimension for each window, and returns what makes its elements.
std::function<ir::Expr(const std::vector<ir::Expr>&)> addBuffer(Storage& storage,
                                                                const std::string& name,
                                                                ir::Scalar type,
                                                                const std::vector<Window>& windows,
                                                                bool perThread);

bool isInParallelLoop(const model::Plan& plan, int statement, size_t depth);

/// Adds a buffer for all of a temporary array, and returns what makes its elements.
std::function<ir::Expr(const std::vector<ir::Expr>&)> storeWhole(const model::Plan& plan,
                                                                 const ir::Array& array,
                                                                 Storage& storage);

/// Gives each other temporary array the smallest buffer that the order allows: what one iteration
/// uses, of the deepest loop whose iterations share none of its elements.
void storeTemporaries(const model::Plan& plan, Nest& root, Storage& storage);

}  // namespace tunectl::codegen
