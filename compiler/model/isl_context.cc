// How isl is run: its context, the limits on its work, and a check on its coalescing.

#include <dlfcn.h>
#include <isl/options.h>

#include <condition_variable>
#include <mutex>

#include "compiler/model/poly.h"

namespace tunectl::poly {

isl::ctx context() {
  // Never freed: objects with static storage may outlive the thread's own.
  thread_local isl_ctx* const raw = [] {
    isl_ctx* fresh = isl_ctx_alloc();
    isl_options_set_on_error(fresh, ISL_ON_ERROR_CONTINUE);
    return fresh;
  }();
  return raw;
}

OperationLimit::OperationLimit(unsigned long operations)
    : outermost_(isl_ctx_get_max_operations(context().get()) == 0) {
  if (!outermost_) return;
  isl_ctx_reset_operations(context().get());
  isl_ctx_set_max_operations(context().get(), operations);
}

OperationLimit::~OperationLimit() {
  if (outermost_) isl_ctx_set_max_operations(context().get(), 0);
}

TimeLimit::TimeLimit(std::chrono::milliseconds allowed)
    : watchdog_([allowed, raw = context().get()](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any().wait_for(lock, stop, allowed, [] { return false; });
        if (!stop.stop_requested()) isl_ctx_abort(raw);
      }) {}

TimeLimit::~TimeLimit() {
  watchdog_ = {};
  isl_ctx_resume(context().get());
}

bool runWithin(unsigned long operations, std::chrono::milliseconds allowed,
               const std::function<void()>& work) {
  try {
    const OperationLimit limit(operations);
    const TimeLimit time(allowed);
    work();
    return true;
  } catch (const isl::exception_quota&) {
    return false;
  } catch (const isl::exception_abort&) {
    return false;
  }
}

namespace {

/// Of isl's C interface: each takes its argument, and gives null on an error.
isl_map* unchecked(isl_map* map) {
  static const auto own =
      reinterpret_cast<decltype(&::isl_map_coalesce)>(dlsym(RTLD_NEXT, "isl_map_coalesce"));
  return own(map);
}

/// Leaves the map as it is where the other has a point more.
isl_map* ifNoLarger(isl_map* joined, isl_map* map) {
  const isl_bool isSound = isl_map_is_subset(joined, map);
  if (isSound == isl_bool_false) std::swap(joined, map);
  isl_map_free(map);
  return isSound == isl_bool_error ? isl_map_free(joined) : joined;
}

/// Each floor multiplies the cases in a test for a subset, so this puts only pairs to it.
isl_map* coalescedByPairs(isl_map* map) {
  std::vector<isl_map*> parts;
  const auto add = [](isl_basic_map* own, void* user) {
    auto& earlier = *static_cast<std::vector<isl_map*>*>(user);
    isl_map* part = isl_map_from_basic_map(own);
    for (auto other = earlier.begin(); other != earlier.end() && part != nullptr;) {
      isl_map* pair = ::isl_map_coalesce(isl_map_union(isl_map_copy(*other), isl_map_copy(part)));
      if (isl_map_n_basic_map(pair) > 1) {
        ++other;
      } else {
        std::swap(part, pair);
        isl_map_free(*other);
        earlier.erase(other);
        other = earlier.begin();  // What has grown may now join one that it did not.
      }
      isl_map_free(pair);
    }
    earlier.push_back(part);
    return part != nullptr ? isl_stat_ok : isl_stat_error;
  };
  const bool isWhole = isl_map_foreach_basic_map(map, add, &parts) == isl_stat_ok;
  isl_map* all = isWhole ? isl_map_empty(isl_map_get_space(map)) : nullptr;
  for (isl_map* part : parts) all = isl_map_union(all, part);
  isl_map_free(map);
  return all;
}

bool hasAnyFloor(isl_map* map) {
  const auto stopAtFloors = [](isl_basic_map* part, void* /*user*/) {
    const bool isPlain = isl_basic_map_dim(part, isl_dim_div) == 0;
    isl_basic_map_free(part);
    return isPlain ? isl_stat_ok : isl_stat_error;
  };
  return isl_map_foreach_basic_map(map, stopAtFloors, nullptr) != isl_stat_ok;
}

}  // namespace
}  // namespace tunectl::poly

/// Takes the place of isl's own, which in 0.25 can add points to polyhedra with floors: it joins
/// { 1, 2 } and the odd numbers up to m into all numbers up to m. Sets, piecewise functions and
/// isl's dataflow are all coalesced through this symbol. It stands beside `context`, so that no
/// program links one without the other.
extern "C" isl_map* isl_map_coalesce(isl_map* map) {
  using namespace tunectl::poly;
  constexpr isl_size kMostCheckedAtOnce = 4;
  const isl_size parts = isl_map_n_basic_map(map);
  if (parts <= 1 || !hasAnyFloor(map)) return unchecked(map);
  isl_map* joined = unchecked(isl_map_copy(map));
  if (joined == nullptr || isl_map_n_basic_map(joined) == parts) {
    isl_map_free(map);
    return joined;
  }
  if (parts <= kMostCheckedAtOnce) return ifNoLarger(joined, map);
  isl_map_free(joined);
  return coalescedByPairs(map);
}
