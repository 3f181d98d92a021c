#pragma once

#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/fortran/host/marked_text.h"
#include "proto/fortran.pb.h"

namespace tunectl::fortran {

/// C that runs at a place in a Fortran file.
struct Hook {
  /// It may name the passage's inputs, and `return` to say that it has done nothing.
  std::string statements;
  const v1::FortranPassage* passage = nullptr;  ///< Null if it needs none.
  std::set<std::string> inputs;
  std::set<std::string> written;
  std::string onOtherShape;  ///< Runs in its place where an array's bounds are not those of its C.
};

/// A Fortran text, the calls of hooks that are put into it, and the C that those calls lead to. No
/// array is copied: each is passed by the address of its first element.
class HostText {
 public:
  /// Of the user's file, less any earlier tuning.
  HostText(const std::string& path, const v1::FortranSource& source);
  explicit HostText(const v1::FortranPassage& withReference);

  /// Of two at one place, the first that is added is the outer one.
  void callBefore(int line, const Hook& hook, const splice::Label& label);
  void callAfter(int line, const Hook& hook, const splice::Label& label);
  /// The lines run only where the hook does nothing. `basis` is the C that it calls.
  void callInsteadOf(const v1::LineRange& lines, const Hook& hook, const splice::Label& label,
                     const std::string& basis);

  /// From one line to another, if they are given.
  std::string fortran(int first = 1, int last = std::numeric_limits<int>::max()) const;
  /// So that a compiler names the places of the user's file.
  std::string fortranKeepingLines() const;
  const std::string& functions() const { return functions_; }

 private:
  using Inputs = std::vector<const v1::FortranPassage::Input*>;

  Inputs inputsOf(const Hook& hook) const;
  std::string define(const Hook& hook, const Inputs& inputs, const std::string& basis);
  std::string blockFor(const Hook& hook, int label, const std::string& basis, bool skips);
  std::string interfaceOf(const std::string& function, const Hook& hook, const Inputs& given) const;
  std::string laidOut(const std::string& statements) const;
  int freeLabel();

  std::string path_;
  std::string byteOrderMark_;
  std::vector<MarkedLine> lines_;
  bool isReference_ = false;
  bool isFixedForm_ = false;
  bool lacksAssumedType_ = false;
  std::map<int, std::string> before_;
  std::map<int, std::string> after_;
  std::set<std::string> defined_;
  std::string functions_;
  int lastLabel_ = 99'000;
};

}  // namespace tunectl::fortran
