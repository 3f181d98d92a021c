#include "compiler/model/poly.h"

#include <isl/constraint.h>
#include <isl/local_space.h>
#include <isl/mat.h>

#include <limits>

#include "compiler/ir/lists.h"

namespace tunectl::poly {
namespace {

/// The C interface reports failure by a null result.
template <typename Raw>
auto own(Raw* raw) {
  if (raw == nullptr) isl::exception::throw_last_error(context());
  return isl::manage(raw);
}

int checked(int result) {
  if (result < 0) isl::exception::throw_last_error(context());
  return result;
}

int64_t exactly(const isl::val& number) {
  const auto result = integer(number);
  if (!result) isl::exception::throw_invalid("a coefficient overflows", __FILE__, __LINE__);
  return *result;
}

isl::basic_set withParametersOf(const isl::basic_set& set, const isl::basic_set& model) {
  return own(isl_basic_set_align_params(set.copy(), model.space().release()));
}

}  // namespace

isl::space space(int dimensions) {
  return own(isl_space_set_alloc(context().get(), 0, dimensions));
}

isl::set universe(int dimensions) { return space(dimensions).universe_set(); }
isl::set empty(int dimensions) { return isl::set::empty(space(dimensions)); }

isl::aff variable(int dimensions, int position) {
  isl_local_space* domain = isl_local_space_from_space(space(dimensions).release());
  return own(isl_aff_var_on_domain(domain, isl_dim_set, position));
}

std::vector<isl::aff> variables(int dimensions) {
  return mapped(indices(dimensions), [&](int position) { return variable(dimensions, position); });
}

isl::aff constant(int dimensions, int64_t value) {
  return space(dimensions).zero_aff_on_domain().add_constant(value);
}

isl::aff parameter(int dimensions, const std::string& name) {
  // Not isl::id's constructor, which parses its argument and so rejects names such as `min`.
  const isl::id id = own(isl_id_alloc(context().get(), name.c_str(), nullptr));
  return space(dimensions).add_param(id).param_aff_on_domain(id);
}

std::optional<int64_t> integer(const isl::val& value) {
  if (!value.is_int() || value.abs().gt(std::numeric_limits<int64_t>::max())) return std::nullopt;
  return value.num_si();
}

int dimensions(const isl::set& set) { return static_cast<int>(set.tuple_dim()); }
int dimensions(const isl::aff& aff) { return checked(isl_aff_dim(aff.get(), isl_dim_in)); }

int64_t coefficient(const isl::aff& aff, int position) {
  return exactly(own(isl_aff_get_coefficient_val(aff.get(), isl_dim_in, position)));
}

bool involves(const isl::aff& aff, int first, int count) {
  return checked(isl_aff_involves_dims(aff.get(), isl_dim_in, first, count)) != 0;
}

bool hasFloors(const isl::aff& aff) { return !terms(aff).floors.empty(); }

bool same(const isl::aff& a, const isl::aff& b) {
  return checked(isl_aff_plain_is_equal(a.get(), b.get())) != 0;
}

bool covers(const isl::map& whole, const isl::map& part) {
  return checked(isl_map_plain_is_equal(whole.get(), part.get())) != 0 || part.is_subset(whole);
}

std::vector<std::string> parameterNames(const isl::set& set) {
  return mapped(indices(checked(isl_set_dim(set.get(), isl_dim_param))), [&](int position) {
    return std::string(isl_set_get_dim_name(set.get(), isl_dim_param, position));
  });
}

isl::set addDimensions(const isl::set& set, int count) {
  return own(isl_set_add_dims(set.copy(), isl_dim_set, count));
}

isl::set insertDimensions(const isl::set& set, int position, int count) {
  return isl::manage(isl_set_insert_dims(set.copy(), isl_dim_set, position, count));
}

isl::aff insertDimensions(const isl::aff& aff, int position, int count) {
  return own(isl_aff_insert_dims(aff.copy(), isl_dim_in, position, count));
}

isl::set projectOut(const isl::set& set, int first, int count) {
  return own(isl_set_project_out(set.copy(), isl_dim_set, first, count));
}

isl::set keepFirst(const isl::set& set, int count) {
  return projectOut(set, count, dimensions(set) - count);
}

isl::set slice(const isl::set& set, int position, int64_t value) {
  isl_val* number = isl_val_int_from_si(context().get(), value);
  return projectOut(own(isl_set_fix_val(set.copy(), isl_dim_set, position, number)), position, 1);
}

isl::set fixParameters(isl::set set, const std::map<std::string, int64_t>& values) {
  for (const auto& [name, value] : values) {
    const int position = isl_set_find_dim_by_name(set.get(), isl_dim_param, name.c_str());
    if (position < 0) continue;
    isl_val* number = isl_val_int_from_si(context().get(), value);
    isl_set* fixed = isl_set_fix_val(set.release(), isl_dim_param, position, number);
    set = own(isl_set_project_out(fixed, isl_dim_param, position, 1));
  }
  return set;
}

isl::union_map fixParameters(const isl::union_map& map,
                             const std::map<std::string, int64_t>& values) {
  isl::union_map result = isl::union_map::empty(context());
  map.foreach_map([&](const isl::map& one) {
    result = result.unite(fixParameters(one.wrap(), values).unwrap());
  });
  return result;
}

isl::basic_set shadow(const isl::basic_set& set, int count) {
  isl_basic_set* result = isl_basic_set_remove_divs(set.copy());
  result = isl_basic_set_remove_dims(result, isl_dim_set, count, set.tuple_dim() - count);
  return own(isl_basic_set_remove_redundancies(result));
}

isl::set withoutFloors(const isl::set& set) {
  return own(isl_set_remove_divs(set.copy())).coalesce();
}

isl::basic_set simpleHull(const isl::set& set) {
  return own(isl_basic_set_remove_divs(isl_set_simple_hull(isl_set_remove_divs(set.copy()))));
}

isl::basic_set intersection(const isl::basic_set& a, const isl::basic_set& b) {
  const isl::basic_set aligned = withParametersOf(a, b);
  return aligned.intersect(withParametersOf(b, aligned));
}

isl::basic_set gist(const isl::basic_set& set, const isl::basic_set& context) {
  const isl::basic_set aligned = withParametersOf(set, context);
  return aligned.gist(withParametersOf(context, aligned));
}

bool hasFloorsOf(const isl::basic_set& set, int first, int count) {
  const isl::basic_set without =
      own(isl_basic_set_remove_divs_involving_dims(set.copy(), isl_dim_set, first, count));
  return isl_basic_set_dim(without.get(), isl_dim_div) != isl_basic_set_dim(set.get(), isl_dim_div);
}

std::vector<std::vector<int64_t>> equalities(const isl::set& set) {
  const isl::basic_set hull = own(isl_basic_set_remove_divs(set.affine_hull().release()));
  std::vector<std::vector<int64_t>> rows;
  for (const Constraint& constraint : constraints(hull)) {
    if (constraint.isEquality && involves(constraint.aff, 0, dimensions(set)))
      rows.push_back(terms(constraint.aff).variables);
  }
  return rows;
}

Stride strideOf(const isl::set& set, int position) {
  const std::unique_ptr<isl_stride_info, decltype(&isl_stride_info_free)> found(
      isl_set_get_stride_info(set.get(), position), isl_stride_info_free);
  return {integer(own(isl_stride_info_get_stride(found.get()))).value_or(1),
          own(isl_stride_info_get_offset(found.get()))};
}

isl::set disjoint(const isl::set& set) {
  return own(isl_set_make_disjoint(isl_set_compute_divs(set.copy())));
}

std::vector<isl::basic_set> disjointPolyhedra(const isl::set& set) {
  return mapped(parts(disjoint(set)), [](const isl::basic_set& part) {
    return own(isl_basic_set_lift(part.copy())).flatten();
  });
}

isl::basic_set polyhedron(const std::vector<std::vector<int64_t>>& rows) {
  isl_ctx* const raw = context().get();
  const int columns = std::ssize(rows.at(0));
  isl_mat* matrix = isl_mat_alloc(raw, rows.size(), columns);
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < columns; ++column) {
      matrix =
          isl_mat_set_element_val(matrix, row, column, isl_val_int_from_si(raw, rows[row][column]));
    }
  }
  return own(isl_basic_set_from_constraint_matrices(
      isl_space_set_alloc(raw, 0, columns - 1), isl_mat_alloc(raw, 0, columns), matrix, isl_dim_set,
      isl_dim_div, isl_dim_param, isl_dim_cst));
}

std::vector<isl::basic_set> parts(const isl::set& set) {
  std::vector<isl::basic_set> result;
  own(isl_set_compute_divs(set.copy())).foreach_basic_set([&](const isl::basic_set& part) {
    if (!part.is_empty()) result.push_back(part);
  });
  return result;
}

std::vector<Constraint> constraints(const isl::basic_set& set) {
  const std::unique_ptr<isl_constraint_list, decltype(&isl_constraint_list_free)> list(
      isl_basic_set_get_constraint_list(set.get()), isl_constraint_list_free);
  std::vector<Constraint> result;
  for (int i = 0, count = checked(isl_constraint_list_size(list.get())); i < count; ++i) {
    const std::unique_ptr<isl_constraint, decltype(&isl_constraint_free)> constraint(
        isl_constraint_list_get_at(list.get(), i), isl_constraint_free);
    result.push_back({own(isl_constraint_get_aff(constraint.get())),
                      checked(isl_constraint_is_equality(constraint.get())) != 0});
  }
  return result;
}

std::vector<isl::aff> inequalities(const isl::basic_set& set) {
  std::vector<isl::aff> result;
  for (const Constraint& constraint : constraints(set)) {
    result.push_back(constraint.aff);
    if (constraint.isEquality) result.push_back(constraint.aff.neg());
  }
  return result;
}

isl::set nonNegative(const isl::aff& aff) {
  return own(isl_pw_aff_nonneg_set(isl_pw_aff_from_aff(aff.copy())));
}

std::optional<isl::set> avoid(const isl::set& set, const isl::basic_set& obstacle,
                              int64_t leastReach) {
  if (set.is_disjoint(obstacle)) return universe(dimensions(set));
  const std::vector<isl::aff> faces = inequalities(obstacle);
  // A side that reaches far from its face is the bulk, and one that does not is a corner case.
  for (const int64_t reach : {4096, 8, 1}) {
    if (reach < leastReach) break;
    for (const isl::aff& face : faces) {
      if (!involves(face, 0, dimensions(set))) continue;
      if (set.is_disjoint(nonNegative(face.neg().add_constant(-reach)))) continue;
      return nonNegative(face.neg().add_constant(-1));
    }
  }
  return std::nullopt;
}

isl::pw_aff minimum(const isl::set& set, int position) {
  return own(isl_set_dim_min(set.copy(), position));
}

isl::pw_aff maximum(const isl::set& set, int position) {
  return own(isl_set_dim_max(set.copy(), position));
}

bool isBounded(const isl::set& set) { return checked(isl_set_is_bounded(set.get())) != 0; }

isl::fixed_box boxOf(const isl::map& map) {
  return own(isl_map_remove_unknown_divs(map.copy())).range_simple_fixed_box_hull();
}

isl::multi_aff tuple(int dimensions, const std::vector<isl::aff>& affs) {
  isl::multi_aff result = space(dimensions).add_unnamed_tuple(0).zero_multi_aff();
  for (const isl::aff& aff : affs) result = result.flat_range_product(isl::multi_aff(aff));
  return result;
}

isl::map mapping(int dimensions, const std::vector<isl::aff>& affs) {
  return tuple(dimensions, affs).as_map();
}

isl::map selection(int dimensions, const std::vector<int>& positions) {
  return mapping(dimensions, mapped(positions, [&](int at) { return variable(dimensions, at); }));
}

isl::map anyValue(int dimensions) { return space(dimensions).add_unnamed_tuple(1).universe_map(); }

isl::map splitAfter(const isl::set& set, int count) {
  return own(
      isl_map_move_dims(isl_map_from_range(set.copy()), isl_dim_in, 0, isl_dim_out, 0, count));
}

isl::set flatten(const isl::map& map) { return map.wrap().flatten(); }

isl::map laterInLast(int dimensions, bool strict) {
  const int all = 2 * dimensions;
  isl::set pairs =
      variable(all, all - 1).ge_set(variable(all, dimensions - 1).add_constant(strict ? 1 : 0));
  for (int i = 0; i + 1 < dimensions; ++i) {
    pairs = pairs.intersect(variable(all, i).eq_set(variable(all, dimensions + i)));
  }
  return splitAfter(pairs, dimensions);
}

isl::map named(const isl::map& map, const std::string& domain, const std::string& range) {
  isl_map* result = map.copy();
  if (!domain.empty()) result = isl_map_set_tuple_name(result, isl_dim_in, domain.c_str());
  if (!range.empty()) result = isl_map_set_tuple_name(result, isl_dim_out, range.c_str());
  return own(result);
}

isl::map withSpaceOf(const isl::map& map, const isl::map& other) {
  return map.set_domain_tuple(other.domain_tuple_id()).set_range_tuple(other.range_tuple_id());
}

std::optional<isl::map> exactClosure(const isl::map& map) {
  isl_bool isExact = isl_bool_false;
  const isl::map closure = own(isl_map_transitive_closure(map.copy(), &isExact));
  return isExact == isl_bool_true ? std::optional(closure) : std::nullopt;
}

Terms terms(const isl::aff& aff) {
  Terms result;
  const isl::val denominator = own(isl_aff_get_denominator_val(aff.get()));
  const auto numerator = [&](isl_dim_type type, int position) {
    return exactly(own(isl_aff_get_coefficient_val(aff.get(), type, position)).mul(denominator));
  };
  result.denominator = exactly(denominator);
  result.constant = exactly(aff.constant_val().mul(denominator));
  for (int i = 0; i < isl_aff_dim(aff.get(), isl_dim_param); ++i) {
    if (const int64_t factor = numerator(isl_dim_param, i)) {
      result.parameters.emplace_back(isl_aff_get_dim_name(aff.get(), isl_dim_param, i), factor);
    }
  }
  for (int i = 0; i < dimensions(aff); ++i) result.variables.push_back(numerator(isl_dim_in, i));
  for (int i = 0; i < isl_aff_dim(aff.get(), isl_dim_div); ++i) {
    if (const int64_t factor = numerator(isl_dim_div, i)) {
      result.floors.emplace_back(own(isl_aff_get_div(aff.get(), i)), factor);
    }
  }
  return result;
}

}  // namespace tunectl::poly
