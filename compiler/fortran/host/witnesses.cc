#include "compiler/fortran/host/witnesses.h"

#include <fmt/format.h>

#include "compiler/ir/syntax.h"

namespace tunectl::fortran {

// The assembler drops a name for a symbol that its file does not define.
std::string witnessesIn(const tree::Tree& tree) {
  std::string assembly;
  for (const tree::Procedure& procedure : tree.procedures()) {
    if (procedure.file() == 0 && !procedure.symbol().empty())
      assembly += fmt::format(".globl {0}\n.set {0}, {1}\n", procedure.witness(),
                              ir::stringLiteral(procedure.symbol()));
  }
  return assembly;
}

std::string witnessTests(const v1::FortranPassage& passage, int region, Modules modules) {
  std::string tests;
  for (const v1::FortranPassage::Witness& witness : passage.witnesses()) {
    if (!witness.is_external() && modules == Modules::Trusted) continue;
    tests += fmt::format(
        "extern void {0}(void) __attribute__((__weak__));\n"
        "extern void {0}_linked(void) __asm__({1}) __attribute__((__weak__));\n"
        "if (!{0} || {0} != {0}_linked) {{ TUNECTL_FELL_BACK({2}, {3}); return; }}\n",
        witness.name(), ir::stringLiteral(witness.symbol()), region,
        ir::stringLiteral(witness.symbol() + " is not known to be the procedure that was inlined"));
  }
  return tests;
}

}  // namespace tunectl::fortran
