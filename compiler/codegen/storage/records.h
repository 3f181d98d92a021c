#pragma once

#include "compiler/codegen/nest/nest.h"

namespace tunectl::codegen {

/// To the model, each field of an array of structs is an array. Where lanes run along fields of one
/// type, this makes them the columns of the first, so that whole structs are loaded and stored.
/// `Storage::columns` has them, and the guard must test that they lie so.
void uniteFields(const Plan& plan, Nest& root, Storage& storage);

}  // namespace tunectl::codegen
