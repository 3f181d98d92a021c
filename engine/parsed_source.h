#pragma once

#include <map>
#include <memory>
#include <string>

#include "compiler/codegen/compiler.h"
#include "compiler/frontend/unit.h"
#include "compiler/splice/tuned_file.h"
#include "compiler/xfor/file.h"
#include "proto/kernel.pb.h"

namespace tunectl::engine {

/// A source with what has been worked out about it so far. The unit sees the file without its
/// tuning; kernels, compilers and the errors thrown here name lines as they are on disk.
class ParsedSource {
 public:
  /// Throws InputError.
  ParsedSource(v1::Source source, v1::FloatingPoint mode);

  bool serves(const v1::KernelSpec& spec) const;
  const v1::Source& source() const { return source_; }
  const splice::TunedFile& file() const { return file_; }
  const frontend::Unit& unit() const { return *unit_; }
  v1::FloatingPoint mode() const { return mode_; }
  /// Null for plain C.
  const xfor::File* xfors() const { return xfors_.get(); }

  bool isFortran() const { return source_.has_fortran(); }
  const v1::FortranPassage& passage(const std::string& function) const;

  /// These throw InputError where the function cannot be tuned.
  const host::BoundKernel& bound(const std::string& function);
  const ir::Kernel& kernel(const std::string& function) { return bound(function).kernel; }
  const host::Binding& binding(const std::string& function) { return bound(function).binding; }
  const Compiler& compiler(const std::string& function);

 private:
  v1::Source source_;
  v1::FloatingPoint mode_;
  splice::TunedFile file_;
  std::unique_ptr<frontend::Unit> unit_;
  std::unique_ptr<xfor::File> xfors_;
  std::map<std::string, host::BoundKernel> kernels_;
  std::map<std::string, Compiler> compilers_;
};

}  // namespace tunectl::engine
