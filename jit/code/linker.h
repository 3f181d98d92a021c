#pragma once

#include <map>
#include <string>

#include "jit/code/compile.h"

namespace tunectl::jit {

using Entry = void (*)(void* const* buffers);

/// An object, linked into this process by ORC. For children only: it is never unloaded.
class Program {
 public:
  /// `globals` places the object's shared globals. Ends the child if it does not link.
  Program(const Object& object, const std::map<std::string, void*>& globals);

  Entry entry() const { return entry_; }

  /// Null if there is no such symbol.
  void* find(const std::string& name) const;

 private:
  struct Session;
  Session* session_;
  Entry entry_;
};

}  // namespace tunectl::jit
