#pragma once

// What isl's C++ interface lacks: positional operations and the operation limit.

#include <isl/cpp.h>

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace tunectl::poly {

/// This thread's context.
isl::ctx context();

/// While it lives, isl throws once it has done this many operations. An inner limit has no effect.
class OperationLimit {
 public:
  explicit OperationLimit(unsigned long operations);
  ~OperationLimit();
  OperationLimit(const OperationLimit&) = delete;
  OperationLimit& operator=(const OperationLimit&) = delete;

 private:
  bool outermost_;
};

/// Makes isl throw `exception_abort` after some time. Its operations on large numbers take so long
/// that counting them is no bound. The outcome depends on the machine, so it is a last resort.
class TimeLimit {
 public:
  explicit TimeLimit(std::chrono::milliseconds allowed);
  ~TimeLimit();
  TimeLimit(const TimeLimit&) = delete;
  TimeLimit& operator=(const TimeLimit&) = delete;

 private:
  std::jthread watchdog_;
};

/// Does the work under both limits. False where one of them has stopped it.
bool runWithin(unsigned long operations, std::chrono::milliseconds allowed,
               const std::function<void()>& work);

/// A set space with no parameters and no name.
isl::space space(int dimensions);
isl::set universe(int dimensions);
isl::set empty(int dimensions);
isl::aff variable(int dimensions, int position);
std::vector<isl::aff> variables(int dimensions);
isl::aff constant(int dimensions, int64_t value);
isl::aff parameter(int dimensions, const std::string& name);
/// Nothing for an infinity, a fraction or NaN.
std::optional<int64_t> integer(const isl::val& value);

int dimensions(const isl::set& set);
int dimensions(const isl::aff& aff);
int64_t coefficient(const isl::aff& aff, int position);
bool involves(const isl::aff& aff, int first, int count = 1);
bool hasFloors(const isl::aff& aff);
bool same(const isl::aff& a, const isl::aff& b);
std::vector<std::string> parameterNames(const isl::set& set);

isl::set addDimensions(const isl::set& set, int count);
isl::aff insertDimensions(const isl::aff& aff, int position, int count);
/// The same set, with new dimensions that are free.
isl::set insertDimensions(const isl::set& set, int position, int count);
/// Exact projections.
isl::set projectOut(const isl::set& set, int first, int count);
isl::set keepFirst(const isl::set& set, int count);
/// The slice at one value, without that dimension.
isl::set slice(const isl::set& set, int position, int64_t value);
isl::set fixParameters(isl::set set, const std::map<std::string, int64_t>& values);
isl::union_map fixParameters(const isl::union_map& map,
                             const std::map<std::string, int64_t>& values);
/// A polyhedron with no floors that holds the projection on the first dimensions.
isl::basic_set shadow(const isl::basic_set& set, int count);
/// Polyhedra with no floors that hold the set.
isl::set withoutFloors(const isl::set& set);
/// A polyhedron that holds the set, bounded by translates of the set's own constraints.
isl::basic_set simpleHull(const isl::set& set);
/// isl's own forms of these two require both polyhedra to list the same parameters.
isl::basic_set intersection(const isl::basic_set& a, const isl::basic_set& b);
isl::basic_set gist(const isl::basic_set& set, const isl::basic_set& context);
bool hasFloorsOf(const isl::basic_set& set, int first, int count);
/// Its polyhedra, each with explicit floors.
std::vector<isl::basic_set> parts(const isl::set& set);

/// The same set, as polyhedra that share no point.
isl::set disjoint(const isl::set& set);
/// Those polyhedra, with each floor made a dimension of its own: they have as many points.
std::vector<isl::basic_set> disjointPolyhedra(const isl::set& set);
/// Each row is at least zero: a factor for each dimension, and then a constant.
isl::basic_set polyhedron(const std::vector<std::vector<int64_t>>& rows);
/// The dimensions' factors in each equality that all its points satisfy.
std::vector<std::vector<int64_t>> equalities(const isl::set& set);

/// One dimension is always `offset`, a function of the others, plus a multiple of `stride`.
struct Stride {
  int64_t stride;
  isl::aff offset;
};
Stride strideOf(const isl::set& set, int position);

struct Constraint {
  isl::aff aff;  ///< At least zero, or zero.
  bool isEquality;
};
std::vector<Constraint> constraints(const isl::basic_set& set);
/// Each at least zero; an equality gives two.
std::vector<isl::aff> inequalities(const isl::basic_set& set);
isl::set nonNegative(const isl::aff& aff);

/// A half-space that misses `obstacle` and keeps as much of `set` as it can; the universe if the
/// two are disjoint, and nothing if no face of the obstacle leaves a part `leastReach` deep.
std::optional<isl::set> avoid(const isl::set& set, const isl::basic_set& obstacle,
                              int64_t leastReach = 1);

/// As functions of the parameters.
isl::pw_aff minimum(const isl::set& set, int position);
isl::pw_aff maximum(const isl::set& set, int position);
bool isBounded(const isl::set& set);
/// A box of one size, at an affine offset, that holds the image of each point; invalid if there is
/// none. It may be wider than the least, since isl can take minutes to spell out unknown floors.
isl::fixed_box boxOf(const isl::map& map);
/// A test for a subset that is quick where the two were computed alike.
bool covers(const isl::map& whole, const isl::map& part);

/// { x -> [f(x) for each f] }
isl::multi_aff tuple(int dimensions, const std::vector<isl::aff>& affs);
isl::map mapping(int dimensions, const std::vector<isl::aff>& affs);
/// { x -> [x[p] for each p] }
isl::map selection(int dimensions, const std::vector<int>& positions);
/// { x -> [y] } for every y.
isl::map anyValue(int dimensions);
/// { [first dimensions] -> [the rest] }
isl::map splitAfter(const isl::set& set, int count);
/// { [x..., y...] : x -> y }
isl::set flatten(const isl::map& map);
/// { x -> y : y is x, but for a last dimension that is larger (or equal, if not `strict`) }
isl::map laterInLast(int dimensions, bool strict);

/// An empty name leaves that side as it is.
isl::map named(const isl::map& map, const std::string& domain, const std::string& range);
/// With the other's names.
isl::map withSpaceOf(const isl::map& map, const isl::map& other);
/// The transitive closure, where isl can find it.
std::optional<isl::map> exactClosure(const isl::map& map);

/// An aff taken apart: (constant + parameters + variables + floors) / denominator.
struct Terms {
  int64_t denominator = 1;
  int64_t constant = 0;
  std::vector<std::pair<std::string, int64_t>> parameters;
  std::vector<int64_t> variables;
  std::vector<std::pair<isl::aff, int64_t>> floors;
};
Terms terms(const isl::aff& aff);

}  // namespace tunectl::poly
