// Needs a scalar that ends up in an element. Kept there from the start, it needs no temporary, and
// its loop becomes an update of the array.

#include "search/rules/rules.h"

namespace tunectl::search {

void keepScalarsInElements(Draft& draft) {
  const std::shared_ptr<const Scop> before = draft.plan().scop;
  for (const Statement& statement : before->statements) {
    for (const Access& access : statement.accesses) {
      const ir::Array& array = before->array(access.array());
      if (!access.isWrite && array.origin == ir::Array::Origin::Privatized)
        draft.offer({transform::Store{statement.name, array.standsFor}});
    }
  }
}

}  // namespace tunectl::search
