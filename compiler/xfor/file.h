#pragma once

#include "compiler/xfor/emit.h"

namespace tunectl::xfor {

/// A C file with its xfor statements.
class File {
 public:
  /// The source is as `frontend::gather` gave it. Throws InputError.
  explicit File(const v1::Source& source);
  File(std::string path, std::string text, frontend::ExpandedFile expanded);
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  /// The outermost ones.
  const std::vector<Xfor>& xfors() const { return xfors_; }
  Location locate(size_t place) const { return locator_(place); }

  /// With the user's own text for a place that was found in a translation.
  Location asWritten(const Location& place) const;

  /// The file as plain C, whose lines count as the user's. Throws InputError.
  std::string translated(const std::function<Form(const Xfor&)>& formOf) const;
  std::string translated(Form form = {}) const;

  /// Tells a kernel that was parsed from the model's form where its xfors put their bodies, and
  /// which holes they have. With `isInSequence`, that form was in sequence and all are told.
  /// Otherwise only those with holes are.
  void annotate(ir::Kernel& kernel, bool isInSequence) const;

  /// The file with these values in its holes, by their numbers. Any other `?=2` becomes 2.
  std::string filled(const std::map<int, int64_t>& values) const;

 private:
  Context context() const { return {text_, macros_, locator_}; }

  std::string path_;
  std::string text_;
  splice::LineTable lines_;
  Locator locator_;
  std::set<std::string> macros_;
  std::vector<Xfor> xfors_;
};

}  // namespace tunectl::xfor
