#pragma once

// Tuned code outlives the file that it was made from, and the release that made it.

#include <optional>
#include <string>

#include "compiler/host/binding.h"
#include "compiler/host/tuned_code.h"
#include "compiler/splice/tuned_file.h"
#include "proto/engine.pb.h"

namespace tunectl::engine {

class ParsedSource;

/// What a function is to have in a tuned file.
struct TunedFunction {
  std::string name;
  std::optional<host::TunedCode> code;  ///< Nothing for its own loops.
  splice::Provenance provenance;
};

/// `original` is the text that the binding was made from.
v1::TunedCode store(const host::TunedCode& code, const host::Binding& binding,
                    const std::string& original);

/// The code that a stored recipe now gives. Throws InputError.
host::TunedCode remake(const v1::SpliceRequest::Function& stored, ParsedSource& source);

/// The code of a function with the same meaning, for splicing into `source`. Code of an earlier
/// edition is made again from its recipe. Throws InputError where that fails, or where the rest of
/// the file would change what the code does.
host::TunedCode retrieve(const v1::SpliceRequest::Function& stored, ParsedSource& source);

/// For a region's comment: the edition and the meaning from which code is now made.
std::string basisOf(const ParsedSource& source, const std::string& function);

/// The source's file, with only that tuning which was made from its functions as they now are.
splice::TunedFile withoutStaleTuning(const ParsedSource& source);

}  // namespace tunectl::engine
