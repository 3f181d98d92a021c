#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/fortran/text/lines.h"

namespace tunectl::fortran {

/// Tests under which some lines mean in another build what they meant when they were read.
struct MacroPins {
  std::set<std::string> forPreprocessor;
  std::set<std::string> forFortran;
};

class Macros {
 public:
  /// `definitions` has the `#define` lines of those that there were, and `files` are all that could
  /// have defined them.
  Macros(const std::string& definitions, const std::vector<Lines>& files);

  /// Refuses what no test covers, and conditionals that the lines hold only a part of.
  void pin(const Lines& lines, int first, int last, MacroPins& pins) const;

 private:
  void pinValue(const std::string& name, int line, MacroPins& pins,
                std::set<std::string>& seen) const;

  std::map<std::string, std::string> bodies_;
  /// For each `#define` in the files, the names that the conditionals around it test.
  std::map<std::string, std::set<std::string>> deciders_;
};

}  // namespace tunectl::fortran
