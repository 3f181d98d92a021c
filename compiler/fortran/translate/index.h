#pragma once

#include <functional>
#include <optional>
#include <string>

#include "compiler/ir/linear.h"

namespace tunectl::fortran {

/// A bound, a count or a subscript: a sum of multiples of names, or of other C in parentheses.
class Index {
 public:
  Index(int64_t value = 0) { sum_.constant = value; }  // NOLINT(google-explicit-constructor)
  static Index term(const std::string& text);

  friend Index operator+(Index left, const Index& right);
  friend Index operator-(Index left, const Index& right);
  friend Index operator*(const Index& left, const Index& right);
  friend bool operator==(const Index& left, const Index& right) {
    return (left - right).constant() == 0;
  }

  std::optional<int64_t> constant() const;
  /// Each with its factor.
  std::map<std::string, int64_t> terms() const;
  Index replaced(const std::function<Index(const std::string&)>& replace) const;

  /// The same in C and in Fortran, if its terms are names.
  std::string text() const;
  /// In parentheses, where an operator needs them.
  std::string operand() const;

 private:
  ir::Linear sum_;
};

}  // namespace tunectl::fortran
