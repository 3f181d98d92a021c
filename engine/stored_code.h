#pragma once

// Tuned code outlives the file that it was made from, and the release that made it.

#include <string>

#include "compiler/ir/kernel.h"
#include "compiler/ir/tuned_code.h"
#include "proto/engine.pb.h"

namespace tunectl::engine {

class ParsedSource;

/// `original` is the text that the kernel was parsed from.
v1::TunedCode store(const ir::TunedCode& code, const ir::Kernel& kernel,
                    const std::string& original);

/// The code of a function with the same meaning, for splicing into `source`. Throws InputError
/// where the rest of that file would change what the code does.
ir::TunedCode retrieve(const v1::SpliceRequest::Function& stored, ParsedSource& source);

}  // namespace tunectl::engine
