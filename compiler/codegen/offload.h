#pragma once

// The buffers of offloaded tiles, and the copies that fill and empty them.

#include "compiler/codegen/nest.h"
#include "compiler/model/offload.h"

namespace tunectl::codegen {

class Offloading {
 public:
  /// Adds the local buffers to the storage, and the host's copy of each temporary that has one.
  Offloading(const model::Plan& plan, Storage& storage);

  /// A statement's code, with the buffers in place of the arrays.
  ir::Block relocated(int statement) const;

  /// Takes the loop itself, where `depth` loops are around it, or else all that is inside it. Puts
  /// around them the copies that belong there.
  void wrap(const model::Schedule& loop, int loopsAround, int depth,
            std::vector<Nest>& nests) const;

 private:
  struct Placed {
    const model::OffloadSite* site;
    const model::LocalBuffer* buffer;
    std::string name;
    int tag;  ///< Of its copies; the next is that of its second box.
  };
  class Copier;

  ir::Expr onHost(const std::string& array, const std::vector<ir::Expr>& subscripts) const;

  const model::Plan& plan_;
  std::vector<Placed> placed_;
  std::map<std::string, std::function<ir::Expr(const std::vector<ir::Expr>&)>> temporaries_;
};

}  // namespace tunectl::codegen
