#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/arguments.h"
#include "client/reading_cache.h"
#include "proto/engine_child.h"

namespace tunectl::client {

/// Which functions are meant where `--function` names none and several could be tuned.
enum class Ambiguity { Refuse, TakeAll };

/// The user's file as an engine has read it. A lookup, which takes all functions, may be answered
/// from the cache.
class KernelFile {
 public:
  explicit KernelFile(const Arguments& arguments, Ambiguity ambiguity = Ambiguity::Refuse);

  const std::vector<v1::InspectedKernel>& kernels() const { return kernels_; }
  const v1::Source& source() const { return kernels_.front().spec().source(); }

  /// The compiler and flags that `-p` has for it; empty without `-p`.
  const std::vector<std::string>& compiler() const { return compiler_; }

  /// Such as why a nest is left alone.
  void printNotes() const;

  /// The code of a recipe, for this machine. Throws InputError where there are several kernels.
  v1::LowerReply lower(const std::string& recipe);

  /// The same, as far as a stage of the compiler.
  std::string print(const std::string& stage, const std::string& recipe);

  /// The file with this code in place of its functions' loops.
  std::string splice(const std::vector<v1::SpliceRequest::Function>& functions);

  /// It has read the file.
  EngineChild& engine();

 private:
  EngineChild& opened();

  bool writesXfor_;
  bool keepsLines_;
  v1::InspectRequest request_;
  std::optional<ReadingCache> cache_;
  v1::Reading reading_;
  std::optional<EngineChild> engine_;
  std::vector<v1::InspectedKernel> kernels_;
  std::vector<std::string> compiler_;
};

/// One function's code, ready to splice. `command` goes into the region's comment.
v1::SpliceRequest::Function tunedFunction(const std::string& name, const v1::TunedCode& code,
                                          const std::string& recipe, const std::string& command);

}  // namespace tunectl::client
