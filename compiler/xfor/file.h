#pragma once

#include "compiler/ir/kernel.h"
#include "compiler/xfor/cursor.h"
#include "compiler/xfor/syntax.h"

namespace tunectl::xfor {

/// The plain C that an xfor can become. One with a bare `?` is always in sequence.
struct Form {
  /// For the front end: each body appears once, under a test of its whole domain. Otherwise tests
  /// are hoisted out of the innermost loops.
  bool isForModel = false;
  /// The nests run one after another, whatever their offsets.
  bool isInSequence = false;
};

bool hasBareHole(const Xfor& xfor);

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
  Location locate(size_t place) const { return lines_.locate(path_, place); }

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
  class Emitter;

  /// A part of the file with these xfors in it replaced.
  std::string translate(Span part, const std::vector<Xfor>& xfors,
                        const std::function<Form(const Xfor&)>& formOf) const;

  std::string path_;
  std::string text_;
  splice::LineTable lines_{text_};
  Locator locator_ = std::bind_front(&File::locate, this);
  std::set<std::string> macros_;
  std::vector<Xfor> xfors_;
};

}  // namespace tunectl::xfor
