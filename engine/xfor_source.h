#pragma once

// An XFOR file is tuned as plain C that the front end can read, and is measured against the C that
// `tunectl xfor` writes. Each function throws InputError.

#include "engine/parsed_source.h"
#include "proto/engine.pb.h"

namespace tunectl::engine {

/// Takes a source as the user wrote it. One without xfors stays as it is.
v1::Source translatedForTuning(v1::Source source);

/// What `tunectl xfor` writes, with its notes.
v1::InspectReply translate(const v1::InspectRequest& request);

/// Where the order written reverses a dependence of the function's nests taken one after another.
std::vector<Diagnostic> notesOnOrder(ParsedSource& source, const std::string& function);

/// Refuses holes that no values fit, and those that lie in no region.
void requireFillable(ParsedSource& source, const std::string& function);

/// The user's text with its holes filled, if that is all that the recipes do.
std::optional<std::string> withHolesFilled(ParsedSource& source, const v1::SpliceRequest& request);

/// The source again, where xfors outside these functions are as `tunectl xfor` writes them.
v1::Source keepingForModel(const ParsedSource& source, const std::set<std::string>& functions);

}  // namespace tunectl::engine
