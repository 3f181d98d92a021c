#pragma once

#include <stdexcept>
#include <string>

namespace tunectl {

/// A place in the user's input. Lines and columns count from 1; line 0 means the whole file.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;
  std::string sourceLine;
};

struct Diagnostic {
  Location location;
  std::string cause;
  std::string remedy;  ///< What would help; may be empty.
};

/// `file:line:column: severity: cause`, then the source line with a caret, then the remedy.
std::string render(const Diagnostic& diagnostic, const std::string& severity = "error");

/// The user's fault: bad source, flags or recipe. Commands exit 2. `what()` is the rendered text.
class InputError : public std::runtime_error {
 public:
  explicit InputError(Diagnostic diagnostic);
  explicit InputError(std::string cause, std::string remedy = "");
  const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

/// Nobody's input is at fault: a full disk, a lost server. Commands exit 1.
class SystemError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A bug in tunectl. Commands exit 1.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(const std::string& what);
};

}  // namespace tunectl
