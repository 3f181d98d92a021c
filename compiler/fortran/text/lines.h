#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tunectl::fortran {

/// Each with its ending.
std::vector<std::string> linesOf(std::string_view text);

/// In C or in Fortran.
std::set<std::string> identifiersIn(std::string_view text);

/// Lines that some builds obey, and that Flang is made to pass over or has used up.
struct Directive {
  enum class Role : uint8_t {
    Hint,  ///< It must stay with the next loop, and changes no result.
    ParallelDo,
    LoopEnd,      ///< Of either of those.
    Binding,      ///< It says how the next statement runs.
    Other,        ///< Of OpenMP.
    Conditional,  ///< Code that only a build with OpenMP has.
    Preprocessor,
  };

  Role role;
  int first;
  int last;
  std::string text;  ///< Of OpenMP: after its sentinel, in lower case, with no blanks.

  /// How many loops it takes as one.
  int collapsed() const;
};

/// What a file's text says beside its statements. Lines count from 1.
class Lines {
 public:
  Lines(std::string_view text, bool isFixedForm);

  int count() const { return static_cast<int>(code_.size()); }
  /// Without any comment.
  const std::string& codeAt(int line) const { return code_.at(line - 1); }

  std::vector<Directive> directivesIn(int first, int last) const;
  /// Those since the code before this line, and up to the code after it.
  std::vector<Directive> before(int line) const;
  std::vector<Directive> after(int line) const;
  /// Whether it is in a `workshare` or on another device, where no call may go.
  bool isForeign(int line) const;
  /// The names that lines in this range may read, unseen by Flang.
  std::set<std::string> hiddenNamesIn(int first, int last) const;

 private:
  void addComment(int line, const std::string& text, bool isFixedForm);

  std::vector<std::string> code_;
  std::vector<Directive> directives_;
  std::vector<std::pair<int, int>> foreign_;
};

}  // namespace tunectl::fortran
