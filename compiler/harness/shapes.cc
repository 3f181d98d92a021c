#include "compiler/harness/shapes.h"

#include "compiler/harness/survey.h"
#include "compiler/ir/lists.h"
#include "proto/kernel.pb.h"

namespace tunectl::harness {

std::vector<Shape> shapesOf(const v1::KernelSpec& spec) {
  std::vector<Shape> shapes;
  for (const v1::FortranPassage& passage : spec.source().fortran().passages()) {
    if (passage.name() != spec.function()) continue;
    for (const v1::FortranPassage::Shape& shape : passage.shapes()) {
      shapes.push_back({shape.array(),
                        {shape.lower_bounds().begin(), shape.lower_bounds().end()},
                        {shape.extents().begin(), shape.extents().end()}});
    }
  }
  return shapes;
}

ir::Sizes fitted(const ir::Kernel& kernel, const std::vector<Shape>& shapes, ir::Sizes sizes,
                 const std::set<std::string>& fixed) {
  // A shape may bound loops itself, and a faulty program's would grow for ever.
  constexpr int kMostRounds = 6;
  const auto isFree = [&](const std::string& name) {
    return sizes.contains(name) && !fixed.contains(name);
  };
  ir::Sizes before;
  for (int round = 0; round < kMostRounds && !shapes.empty() && sizes != before; ++round) {
    before = sizes;
    for (const auto& [name, used] : survey(kernel, before).arrays) {
      for (const Shape& shape : shapes) {
        // Each field of a record is an array of its own.
        const bool isField =
            name.starts_with(shape.array + '_') && !contains(shapes, name, &Shape::array);
        if (name != shape.array && !isField) continue;
        for (size_t k = 0; k < std::min(shape.extents.size(), used.extents.size()); ++k) {
          if (const std::string& lower = shape.lowerBounds[k]; isFree(lower))
            sizes[lower] =
                std::min(sizes[lower], before[lower] + static_cast<int64_t>(used.lowest[k]));
          if (const std::string& extent = shape.extents[k]; isFree(extent))
            sizes[extent] = std::max(sizes[extent], static_cast<int64_t>(used.extents[k]));
        }
      }
    }
  }
  return sizes;
}

}  // namespace tunectl::harness
