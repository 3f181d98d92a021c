#include "compiler/harness/default_sizes.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "compiler/harness/survey.h"
#include "compiler/ir/lists.h"

namespace tunectl::harness {
namespace {

constexpr double kAssignments = 1.5e8;  // About 0.1 s of untuned loops.
constexpr double kMostBytes = 128e6;
constexpr double kMostBytesWhenRepeated = 64e6;
constexpr int64_t kFewestRepeats = 10;
constexpr int64_t kProbe = 64;  // Every open size has this value while their roles are found.
constexpr int64_t kLargest = int64_t{1} << 28;

/// The largest value from 1 to `limit` that passes a test which small values pass; at least 1.
int64_t largestThat(int64_t limit, const std::function<bool(int64_t)>& passes) {
  int64_t good = 1;
  while (good * 2 <= limit && passes(good * 2)) good *= 2;
  for (int64_t stride = good / 2; stride >= 1; stride /= 2) {
    if (good + stride <= limit && passes(good + stride)) good += stride;
  }
  return good;
}

/// Two significant digits, and no multiple of 128, whose rows would compete for a few cache sets.
int64_t rounded(int64_t value) {
  int64_t unit = 1;
  while (value / unit >= 100) unit *= 10;
  value -= value % unit;
  return value % 128 == 0 && value < 100000 ? value - unit : value;
}

/// Whether every subscript that the survey could bound stays inside its array's constant extents.
bool staysInside(const Survey& found, const Inputs& inputs) {
  for (const Buffer& buffer : inputs.buffers) {
    for (const Cell& cell : buffer.cells) {
      const auto array =
          cell.isNumber() ? found.arrays.find(cell.names.back()) : found.arrays.end();
      if (array == found.arrays.end()) continue;
      auto extents = mapped(buffer.extents, [](const ir::Expr& extent) -> double {
        const auto count = extent ? ir::evaluate(extent, {}) : std::nullopt;
        return count ? static_cast<double>(*count) : INFINITY;
      });
      extend(extents, mapped(cell.dimensions, &Dimension::count));
      const std::vector<double>& needed = array->second.extents;
      if (extents.size() >= needed.size()) {
        if (!std::equal(needed.rbegin(), needed.rend(), extents.rbegin(), std::less_equal())) {
          return false;
        }
      } else if (extents.size() == 1 && array->second.elements > extents.front()) {
        return false;
      }
    }
  }
  return true;
}

bool mayBeMode(const OpenSize& size) { return !size.boundsLoop && !size.inExtent; }

struct Chooser {
  const ir::Kernel& kernel;
  const Inputs& inputs;
  const WorkEstimate& work;
  ir::Sizes sizes;
  const std::map<std::string, OpenSize>& open;
  std::map<std::string, ChosenSize> chosen;
  std::vector<std::string> lengths;       // More of these is more data.
  std::vector<std::string> repeats;       // More of these is more work on the same data.
  std::vector<std::string> outerRepeats;  // These bound loops outside the regions only.

  std::map<std::string, ChosenSize> run() {
    for (const auto& [name, size] : open) sizes[name] = mayBeMode(size) ? 1 : kProbe;
    fixOffsets();
    fixModes();
    fixByExtents();
    sortByRole();
    scale();
    return std::move(chosen);
  }

  Survey surveyWith(const std::string& name, int64_t value) const {
    ir::Sizes changed = sizes;
    changed[name] = value;
    return survey(kernel, changed);
  }

  std::vector<std::string> remaining() const {
    std::vector<std::string> names;
    for (const auto& [name, size] : open) {
      if (!chosen.contains(name)) names.push_back(name);
    }
    return names;
  }

  void set(const std::vector<std::string>& names, int64_t value) {
    for (const std::string& name : names) sizes[name] = std::min(value, open.at(name).largest);
  }

  void choose(const std::string& name, int64_t value, const std::string& origin) {
    set({name}, value);
    chosen[name] = {sizes[name], origin};
  }

  /// A switch: some statements run at 1, and not at a large value.
  void fixModes() {
    for (const std::string& name : remaining()) {
      if (mayBeMode(open.at(name)) &&
          surveyWith(name, kProbe).statements < survey(kernel, sizes).statements) {
        choose(name, 1, "a default");
      }
    }
  }

  /// A lower bound, a halo or a filter's width: there is more to do where it is small.
  void fixOffsets() {
    for (const std::string& name : remaining()) {
      const double atThree = surveyWith(name, 3).statements;
      if (!open.at(name).boundsLoop || atThree <= survey(kernel, sizes).statements) continue;
      choose(name, atThree > surveyWith(name, 1).statements ? 3 : 1, "a default");
    }
  }

  void fixByExtents() {
    const std::vector<std::string> names = remaining();
    set(names, 3);  // Small, but enough for the loops of a stencil to run.
    std::map<std::string, int64_t> limits;
    for (const std::string& name : names) {
      const auto passes = [&](int64_t v) { return staysInside(surveyWith(name, v), inputs); };
      if (passes(3) && !passes(kLargest)) limits[name] = largestThat(kLargest, passes);
    }
    // Sizes that share an extent, as in `a[i * n + j]`, give way together.
    const auto passesCappedAt = [&](int64_t cap) {
      for (const auto& [name, limit] : limits) sizes[name] = std::min(limit, cap);
      return staysInside(survey(kernel, sizes), inputs);
    };
    const int64_t cap = limits.empty() ? 0 : largestThat(kLargest, passesCappedAt);
    for (const auto& [name, limit] : limits) {
      choose(name, std::min(limit, cap), "the extents of its arrays");
    }
    set(remaining(), kProbe);
  }

  void sortByRole() {
    const auto span = [](const Survey& found) {
      double elements = found.bytes;
      for (const auto& [name, array] : found.arrays) elements += array.elements;
      return elements;
    };
    const Survey before = survey(kernel, sizes);
    for (const std::string& name : remaining()) {
      const Survey after = surveyWith(name, 2 * kProbe);
      const OpenSize& size = open.at(name);
      if (size.inExtent || span(after) > span(before)) {
        lengths.push_back(name);
      } else if (size.boundsLoop) {
        (after.statements > before.statements ? repeats : outerRepeats).push_back(name);
      } else {
        choose(name, 1, "a default");
      }
    }
  }

  void scale() {
    set(repeats, kFewestRepeats);
    set(outerRepeats, kFewestRepeats);
    // The estimate leaves out loops around the regions.
    const double assignments = outerRepeats.empty() ? kAssignments : kAssignments / kFewestRepeats;
    const double bytes = repeats.empty() ? kMostBytes : kMostBytesWhenRepeated;
    const auto grow = [&](const std::vector<std::string>& names, int64_t fewest) {
      if (names.empty()) return;
      const int64_t value = largestThat(kLargest, [&](int64_t tried) {
        set(names, tried);
        return std::max(survey(kernel, sizes).bytes, declaredBytes()) <= bytes &&
               work(sizes) <= assignments;
      });
      for (const std::string& name : names) {
        choose(name, std::max(rounded(value), fewest),
               "chosen to exceed the caches and run about 0.1 s");
      }
    };
    grow(lengths, 1);
    grow(repeats, kFewestRepeats);
    for (const std::string& name : outerRepeats) choose(name, kFewestRepeats, "a default");
  }

  /// Of the arrays whose declarations name an open size.
  double declaredBytes() const {
    double total = 0;
    for (const Buffer& buffer : inputs.buffers) {
      auto bytes = static_cast<double>(buffer.elementBytes);
      bool varies = false;
      for (const ir::Expr& extent : buffer.extents) {
        if (!extent) continue;
        bytes *= static_cast<double>(ir::evaluate(extent, sizes).value_or(1));
        varies = varies || std::ranges::any_of(lengths, [&](const std::string& name) {
                   return ir::mentions(extent, name);
                 });
      }
      if (varies) total += bytes;
    }
    return total;
  }
};

}  // namespace

std::map<std::string, ChosenSize> chooseSizes(const ir::Kernel& kernel, const Inputs& inputs,
                                              const WorkEstimate& work, const ir::Sizes& known,
                                              const std::map<std::string, OpenSize>& open) {
  if (open.empty()) return {};
  return Chooser{kernel, inputs, work, known, open}.run();
}

}  // namespace tunectl::harness
