#pragma once

#include <clang/AST/Stmt.h>

#include <string>
#include <utility>

namespace tunectl::frontend {

/// Why some statements cannot be a region. Thrown during translation, and caught by the search for
/// regions, which goes on with smaller ones.
struct Refusal {
  clang::SourceLocation place;  ///< Invalid for the statements as a whole.
  std::string cause;
  std::string remedy;
  const clang::Stmt* statement = nullptr;  ///< The one of the site that was being translated.
};

[[noreturn]] inline void refuse(clang::SourceLocation place, std::string cause,
                                std::string remedy = "") {
  throw Refusal{place, std::move(cause), std::move(remedy)};
}

inline std::string tooDeep(const std::string& thingsAre, int limit) {
  return thingsAre + " nested deeper than the limit of " + std::to_string(limit);
}

}  // namespace tunectl::frontend
