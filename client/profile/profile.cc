#include "client/profile/profile.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <ranges>

#include "client/intercept/probe_runtime.h"

namespace tunectl::client {
namespace {

/// A region whose calls are shorter is tuned with its caller's loops, where those are a region too.
constexpr double kShortCallSeconds = 20e-6;
/// Of its function's time.
constexpr double kLeastRegionShare = 0.02;
constexpr size_t kMostShapes = 256;
/// So that of two values in turns, one counts.
constexpr double kLeastSwitchShare = 0.3;

std::string shownPath(const std::string& path) {
  const std::filesystem::path near = std::filesystem::proximate(path);
  return near.string().starts_with("../../") ? path : near.string();
}

template <typename Key>
const Key& longestOf(const std::map<Key, double>& seconds) {
  return std::ranges::max_element(seconds, {}, [](const auto& one) { return one.second; })->first;
}

bool agree(const Profile::Values& one, const Profile::Values& other) {
  return std::ranges::all_of(one, [&](const auto& size) {
    return !other.contains(size.first) || other.at(size.first) == size.second;
  });
}

/// A function's regions each know some of its sizes, so shapes that agree are one.
std::vector<Profile::Shape> merged(const std::map<Profile::Values, double>& seen) {
  std::vector<Profile::Shape> parts;
  for (const auto& [sizes, seconds] : seen) parts.push_back({sizes, seconds});
  std::ranges::sort(parts, std::greater(), &Profile::Shape::seconds);
  std::vector<Profile::Shape> shapes;
  for (const Profile::Shape& part : parts | std::views::take(kMostShapes)) {
    const auto same = std::ranges::find_if(
        shapes, [&](const Profile::Shape& shape) { return agree(shape.sizes, part.sizes); });
    Profile::Shape& shape = same == shapes.end() ? shapes.emplace_back() : *same;
    shape.sizes.insert(part.sizes.begin(), part.sizes.end());
    shape.seconds += part.seconds;
  }
  std::ranges::sort(shapes, std::greater(), &Profile::Shape::seconds);
  return shapes;
}

class Attribution {
 public:
  Attribution(const std::vector<v1::Compile::File>& files, const Samples& samples)
      : samples_(samples), probes_(samples.nests.size()) {
    for (const v1::Compile::File& file : files) {
      for (int k = 0; k < file.probes().nests_size(); ++k)
        probes_.at(file.first_probe() + k) = {&file, &file.probes().nests(k)};
    }
    for (const auto& [stack, seconds] : samples.stacks) {
      if (std::ranges::all_of(stack, [&](int probe) { return probes_[probe].file != nullptr; }))
        carriers_[stack.back()][carrierIn(stack)] += seconds;
    }
  }

  void fill(Profile& profile) const {
    std::map<KernelName, std::map<int, double>> regions;
    for (const auto& [probe, carriers] : carriers_) {
      if (const int carrier = longestOf(carriers); carrier != kNone)
        regions[nameOf(carrier)][carrier] += secondsOf(probe);
    }
    for (const auto& [name, theirs] : regions) profile.kernels.push_back(kernelOf(name, theirs));
    std::ranges::sort(profile.kernels, std::greater(), &Profile::Kernel::seconds);

    for (const auto& [probe, carriers] : carriers_)
      profile.nests.push_back(nestOf(probe, longestOf(carriers), profile.kernels));
    std::ranges::sort(profile.nests, std::greater(), &Profile::Nest::seconds);
  }

 private:
  static constexpr int kNone = -1;
  using KernelName = std::tuple<std::string, std::string, std::vector<std::string>>;

  struct Probe {
    const v1::Compile::File* file = nullptr;
    const v1::InstrumentReply::Nest* place = nullptr;
  };

  double secondsOf(int probe) const {
    const auto seconds = carriers_.at(probe) | std::views::values;
    return std::accumulate(seconds.begin(), seconds.end(), 0.0);
  }

  double secondsPerCall(int probe) const {
    const Samples::Nest& nest = samples_.nests[probe];
    return nest.threadSeconds / static_cast<double>(std::max(nest.calls, 1L));
  }

  /// The region with which the innermost nest is best tuned. A region takes in all that it calls.
  int carrierIn(const std::vector<int>& stack) const {
    int carrier = kNone;
    for (const int probe : stack | std::views::reverse) {
      if (!probes_[probe].place->obstacle().empty()) continue;
      carrier = probe;
      if (secondsPerCall(probe) >= kShortCallSeconds) break;
    }
    return carrier;
  }

  KernelName nameOf(int region) const {
    const auto& [file, place] = probes_[region];
    std::vector<std::string> command(file->probes().compiler().begin(),
                                     file->probes().compiler().end());
    const size_t own = command.size();
    for (const std::string& flag : file->probes().flags()) {
      if (std::count(command.data(), command.data() + own, flag) == 0) command.push_back(flag);
    }
    return {shownPath(file->path()), place->function(), command};
  }

  void addSizes(int region, std::map<Profile::Values, double>& seen) const {
    const v1::InstrumentReply::Nest& place = *probes_[region].place;
    for (const auto& [values, seconds] : samples_.nests[region].byValues) {
      Profile::Values sizes;
      for (int k = 0; k < place.sizes_size(); ++k) {
        if (values[k] != board::kUnknown) sizes[place.sizes(k)] = values[k];
      }
      seen[sizes] += seconds;
    }
  }

  Profile::Values switchesOf(const std::map<int, double>& regions) const {
    std::map<std::string, std::map<long, double>> seen;
    double total = 0;
    for (const int region : regions | std::views::keys) {
      const v1::InstrumentReply::Nest& place = *probes_[region].place;
      total += samples_.nests[region].seconds;
      for (const auto& [values, seconds] : samples_.nests[region].byValues) {
        for (int k = 0; k < place.switches_size(); ++k)
          seen[place.switches(k)][values[place.sizes_size() + k]] += seconds;
      }
    }
    Profile::Values switches;
    for (const auto& [name, seconds] : seen) {
      const long value = longestOf(seconds);
      if (value != board::kUnknown && seconds.at(value) >= kLeastSwitchShare * total)
        switches[name] = value;
    }
    return switches;
  }

  Profile::Kernel kernelOf(const KernelName& name, const std::map<int, double>& regions) const {
    Profile::Kernel kernel;
    std::tie(kernel.file, kernel.function, kernel.command) = name;
    const auto& callees = probes_[regions.begin()->first].file->probes().callees();
    kernel.callees.assign(callees.begin(), callees.end());
    std::map<Profile::Values, double> seen;
    for (const auto& [region, seconds] : regions) {
      kernel.seconds += seconds;
      kernel.secondsPerCall += seconds * secondsPerCall(region);
      addSizes(region, seen);
    }
    kernel.secondsPerCall /= kernel.seconds;
    std::multimap<double, int, std::greater<>> lines;
    for (const auto& [region, seconds] : regions) {
      if (seconds >= kLeastRegionShare * kernel.seconds)
        lines.emplace(seconds, probes_[region].place->line());
    }
    std::ranges::copy(lines | std::views::values, std::back_inserter(kernel.lines));
    kernel.shapes = merged(seen);
    kernel.switches = switchesOf(regions);
    return kernel;
  }

  Profile::Nest nestOf(int probe, int carrier, const std::vector<Profile::Kernel>& kernels) const {
    const auto& [file, place] = probes_[probe];
    Profile::Nest nest = {shownPath(place->header().empty() ? file->path() : place->header()),
                          *place, secondsOf(probe), samples_.nests[probe].calls};
    if (carrier == kNone) return nest;
    std::map<Profile::Values, double> seen;
    addSizes(place->obstacle().empty() ? probe : carrier, seen);
    nest.sizes = longestOf(seen);
    nest.regionLine = probes_[carrier].place->line();
    nest.kernel =
        std::ranges::find(kernels, nameOf(carrier),
                          [](const Profile::Kernel& kernel) {
                            return KernelName(kernel.file, kernel.function, kernel.command);
                          }) -
        kernels.begin();
    return nest;
  }

  const Samples& samples_;
  std::vector<Probe> probes_;
  std::map<int, std::map<int, double>> carriers_;  ///< Of each nest: its own seconds under each.
};

}  // namespace

std::vector<int> valueCountsOf(const std::vector<v1::Compile::File>& files) {
  std::vector<int> counts;
  for (const v1::Compile::File& file : files) {
    size_t probe = file.first_probe();
    counts.resize(std::max(counts.size(), probe + file.probes().nests_size()));
    for (const v1::InstrumentReply::Nest& nest : file.probes().nests())
      counts[probe++] = nest.sizes_size() + nest.switches_size();
  }
  return counts;
}

Profile profileOf(const std::vector<v1::Compile::File>& files, const Samples& samples) {
  Profile profile = {.seconds = samples.seconds};
  Attribution(files, samples).fill(profile);
  std::error_code absent;
  for (const v1::Compile::File& file : files) {
    // One that is gone was a configure script's test.
    if (!file.obstacle().empty() && std::filesystem::exists(file.path(), absent))
      profile.unprobed[shownPath(file.path())] = file.obstacle();
  }
  return profile;
}

}  // namespace tunectl::client
