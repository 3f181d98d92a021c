#include "client/optimize/hotspot.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "client/lock/old_results.h"
#include "proto/refusal.h"
#include "report/text.h"

namespace tunectl::client {
namespace {

constexpr double kLeastShare = 0.01;
/// A guard and a call would outweigh what tiles gain.
constexpr double kShortestCallSeconds = 0.3e-6;
constexpr size_t kMostForms = 4;
constexpr double kLeastShareOfForm = 0.12;
/// Sizes that are nearer than this are served by one form.
constexpr double kNear = 4;

/// The longest of each group of like sizes, with the time of all that a dispatch would send to it.
std::vector<Profile::Shape> typicalOf(const Profile::Kernel& kernel) {
  std::vector<Profile::Shape> typical;
  const auto nearestTo = [&](const Profile::Shape& shape) {
    return std::ranges::min_element(typical, {}, [&](const Profile::Shape& one) {
      return distanceBetween(one.sizes, shape.sizes);
    });
  };
  double total = 0;
  for (const Profile::Shape& shape : kernel.shapes) {
    total += shape.seconds;
    const auto nearest = nearestTo(shape);
    if (nearest != typical.end() && distanceBetween(nearest->sizes, shape.sizes) < kNear) {
      nearest->seconds += shape.seconds;
    } else {
      typical.push_back(shape);
    }
  }
  std::ranges::sort(typical, std::greater(), &Profile::Shape::seconds);
  while (typical.size() > kMostForms ||
         (typical.size() > 1 && typical.back().seconds < kLeastShareOfForm * total))
    typical.pop_back();
  for (Profile::Shape& shape : typical) shape.seconds = 0;
  for (const Profile::Shape& shape : kernel.shapes)
    nearestTo(shape)->seconds += shape.seconds * kernel.seconds / total;
  return typical;
}

std::string whyNotWorthIt(const Profile::Kernel& kernel, const Profile& profile) {
  if (kernel.seconds < kLeastShare * profile.seconds) return "it takes under 1% of the run";
  if (kernel.secondsPerCall < kShortestCallSeconds) {
    return fmt::format("a call takes only {}, and the loops that make the calls are no region",
                       formatSeconds(kernel.secondsPerCall));
  }
  return std::filesystem::exists(kernel.file) ? "" : "the build removes its file";
}

}  // namespace

double distanceBetween(const Profile::Values& one, const Profile::Values& other) {
  double distance = 1;
  for (const auto& [name, value] : one) {
    if (!other.contains(name)) continue;
    const auto [low, high] = std::minmax({std::max(value, 1L), std::max(other.at(name), 1L)});
    distance *= static_cast<double>(high) / static_cast<double>(low);
  }
  return distance;
}

Prospects findTargets(Profile profile, const KernelFlags& common,
                      const std::function<void()>& meanwhile) {
  Prospects found = {std::move(profile)};
  for (const Profile::Kernel& kernel : found.profile.kernels) {
    Hotspot& hotspot = found.hotspots.emplace_back(Hotspot{whyNotWorthIt(kernel, found.profile)});
    if (!hotspot.reason.empty()) continue;
    meanwhile();
    KernelFlags flags = common;
    flags.command = kernel.command;
    const auto isOpenMp = [](const std::string& word) { return word.starts_with("-fopenmp"); };
    if (std::ranges::none_of(kernel.command, isOpenMp)) flags.threads = 1;
    try {
      EngineChild engine;
      std::vector<Target> own;
      for (const Profile::Shape& shape : typicalOf(kernel)) {
        own.push_back({found.hotspots.size() - 1, shape.sizes, shape.seconds,
                       callOf(kernel, shape.sizes, flags, engine)});
      }
      found.targets.insert(found.targets.end(), own.begin(), own.end());
    } catch (const Refusal& refusal) {
      hotspot.reason = reasonIn(refusal.what());
    } catch (const ChildLost& loss) {
      hotspot.reason = loss.what();
    }
  }
  std::ranges::sort(found.targets, std::greater(), &Target::seconds);
  return found;
}

}  // namespace tunectl::client
