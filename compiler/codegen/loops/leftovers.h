#pragma once

// Keeps the choice between two roundings out of a steady loop, by running the usual iterations
// apart from those that are left over.

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// The lowest and the highest value of each counter of a register tile.
using Spans = std::map<std::string, std::pair<int64_t, int64_t>>;

class Leftovers {
 public:
  /// For a loop over this counter, which ends at `last`.
  Leftovers(std::string counter, ir::Expr last)
      : counter_(std::move(counter)), lastUsual_(std::move(last)) {}

  void add(const ir::Block& code, const Spans& tile);

  /// Whether the code has such choices, and all go the usual way in some leading iterations.
  bool canSplit() const { return !conditions_.empty() && isPrefix_; }
  /// The end of those iterations, for a loop that starts at `first`.
  ir::Expr lastUsual(const ir::Expr& first) const;
  ir::Block inUsual(const ir::Block& code) const;
  ir::Block inRest(const ir::Block& code) const;

 private:
  std::string counter_;
  ir::Expr lastUsual_;
  ir::Expr hasUsual_ = ir::integer(1);
  std::set<ir::Expr, ir::ExprLess> conditions_;
  bool isPrefix_ = true;
  bool variesInTile_ = false;
};

}  // namespace tunectl::codegen
