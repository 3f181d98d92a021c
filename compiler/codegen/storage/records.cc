#include "compiler/codegen/storage/records.h"

#include "compiler/codegen/vectors/lanes.h"
#include "compiler/codegen/vectors/paths.h"
#include "compiler/model/program.h"

namespace tunectl::codegen {
namespace {

/// Fewer fill no vector's worth of a larger struct.
constexpr int64_t kFewestOfMany = 4;

/// In the order of memory.
using Fields = std::vector<const Array*>;

std::vector<Fields> fieldsOfOneType(const Plan& plan) {
  std::map<std::tuple<std::string, Scalar, std::string>, Fields> alike;
  for (const Array& array : plan.scop->arrays) {
    if (array.record.empty() || array.strides.empty() || array.strides.back()->op != Op::Integer ||
        accessesTo(*plan.scop, array.name).empty() ||
        contains(plan.copies, array.name, &Copy::array))
      continue;
    const std::string layout = ir::toString(ir::element("", Scalar::Index, array.strides));
    alike[{array.record, array.element, layout}].push_back(&array);
  }
  std::vector<Fields> all;
  for (auto& [kind, fields] : alike) {
    std::ranges::sort(fields, {}, &Array::offsetInRecord);
    const int64_t room = fields[0]->strides.back()->value;
    if (room > 1 && std::ssize(fields) >= (room > kFewestOfMany ? kFewestOfMany : 2))
      all.push_back(fields);
  }
  return all;
}

/// Passes tell arrays apart by name, so as one the fields must not come to seem entangled.
bool gainsFromUnion(const Fields& fields, const Plan& plan, const std::vector<Descent>& pieces) {
  const auto isField = [&](const std::string& name) {
    return contains(fields, name, &Array::name);
  };
  const bool changes = std::ranges::any_of(
      fields, [&](const Array* field) { return isWritten(*plan.scop, field->name); });
  bool gains = false;
  for (const auto& [piece, loops] : pieces) {
    if (loops.empty() || loops.back()->role != Role::Lane) continue;
    const std::string& lane = loops.back()->counter;
    Expr first;
    const bool isEntangled = anyOf(piece->code, [&](const Expr& node) {
      if (node->op != Op::Element || !isField(node->name)) return false;
      gains |= mentions(node, lane) || anyOf(node, readsData);
      if (!first) first = node;
      return changes && !offsetBetween(first, node);
    });
    if (isEntangled || std::ranges::any_of(arraysSharedByLanes(piece->code, lane), isField))
      return false;
  }
  return gains;
}

}  // namespace

void uniteFields(const Plan& plan, Nest& root, Storage& storage) {
  const std::vector<Descent> pieces = piecesIn(root);
  std::map<std::string, std::pair<std::string, int64_t>> homes;
  for (const Fields& fields : fieldsOfOneType(plan)) {
    if (!gainsFromUnion(fields, plan, pieces)) continue;
    const Array& first = *fields[0];
    storage.arrays.at(first.name).strides.push_back(integer(1));
    for (const Array* field : fields) {
      const int64_t column = (field->offsetInRecord - first.offsetInRecord) / sizeOf(first.element);
      storage.columns[first.name].emplace(field->name, column);
      homes[field->name] = {first.name, column};
      if (storage.spared.contains(field->name)) storage.spared.insert(first.name);
    }
  }
  if (homes.empty()) return;
  const auto asColumn = [&](const Expr& node) {
    if (node->op != Op::Element || !homes.contains(node->name)) return node;
    const auto& [first, column] = homes.at(node->name);
    std::vector<Expr> subscripts = node->operands;
    subscripts.push_back(integer(column));
    return ir::element(first, node->type, subscripts);
  };
  std::set<Piece*> done;
  for (const Descent& descent : pieces) {
    if (done.insert(descent.piece).second)
      descent.piece->code = rewrite(descent.piece->code, asColumn);
  }
}

}  // namespace tunectl::codegen
