#pragma once

#include <string>

#include "engine/parsed_source.h"
#include "engine/passage.h"

namespace tunectl::engine {

/// The passage (engine/passage.h) around a job's regions, written as a function of its own.
class LiftedLoops {
 public:
  /// Whether the function needs that.
  static bool areNeededFor(ParsedSource& source, const std::string& function);

  /// For `spec.regions`. Throws InputError where no such function can be written.
  LiftedLoops(ParsedSource& source, const v1::KernelSpec& spec);

  /// Those of the spec that it holds.
  const std::vector<int>& regions() const { return regions_; }
  /// The call that stands for the spec's. In C its file has this function in the place of the
  /// user's, whose lines keep their numbers. In C++ it is at the end, where all classes are
  /// complete.
  const v1::KernelSpec& call() const { return call_; }
  /// That file, with code that was made for the user's function.
  std::string textWith(host::TunedCode code, const splice::Provenance& provenance = {}) const;

  /// By offset, what to insert into the user's own file, so that each run of the loops first calls
  /// this function. That returns at once, after any hook at its start.
  const std::map<size_t, std::string>& announcement() const { return announcement_; }

 private:
  void liftInC(ParsedSource& source, const clang::FunctionDecl& function, const Passage& passage);
  void liftInCpp(ParsedSource& source, const clang::FunctionDecl& function, const Passage& passage);
  void settleCall(ParsedSource& source, const v1::KernelSpec& spec);

  std::vector<int> regions_;
  v1::KernelSpec call_;
  host::Binding binding_;  ///< With the places that its sites have in the call's file.
  std::map<size_t, std::string> announcement_;
};

}  // namespace tunectl::engine
