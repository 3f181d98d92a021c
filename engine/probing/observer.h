#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compiler/frontend/facts/program.h"
#include "compiler/harness/usage.h"

namespace tunectl::engine {

/// How a probe learns what a call of a function was given, by the names that `--size` takes. A job
/// sets them before the call, so they are read as early as that is safe, and not as the loops find
/// them: the function may have changed them by then.
class Observer {
 public:
  /// `blocks` are the spans that get braces.
  Observer(frontend::Program& program, const clang::FunctionDecl& function,
           std::vector<frontend::Span> blocks);

  /// The names of the integers on which it branches.
  std::set<std::string> switches() const;

  /// C for the value, at this place in the function; nothing where it cannot be had there.
  std::optional<std::string> valueAt(const std::string& name, unsigned offset);

  /// Whether a C expression is a local variable that holds several values in its life.
  bool varies(const std::string& expression, unsigned offset) const;

  /// The declarations that those values rely on, by the offsets at which they go.
  std::multimap<size_t, std::string> copies() const;

 private:
  struct Read {
    unsigned offset;
    std::string text;
    bool isUsed = false;
  };

  void noteReadsBefore(const clang::Stmt& stmt);
  void noteReadsIn(const clang::Expr* expr, unsigned offset);
  bool isInBlock(unsigned offset) const;
  bool mayLackAccess(unsigned offset) const;
  bool isOwnVariable(const std::string& name, unsigned offset) const;
  std::string copyOf(const std::string& name) const;

  frontend::Program& program_;
  const clang::FunctionDecl& function_;
  std::vector<frontend::Span> blocks_;
  harness::Usage usage_;
  std::map<std::string, Read> reads_;  ///< The first that the function is sure to make of each.
};

}  // namespace tunectl::engine
