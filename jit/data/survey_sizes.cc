#include "jit/data/survey_sizes.h"

#include <ranges>

#include "compiler/harness/survey.h"
#include "compiler/ir/seats.h"

namespace tunectl::jit {
namespace {

constexpr size_t kMostLengthened = 4;
/// It has a whole group, even less a halo.
constexpr int64_t kShortLoop = 12;

/// None exceeds the explored size.
ir::Sizes withOne(const Workload& explored, const std::string& one, int64_t own, int64_t others) {
  ir::Sizes sizes = explored.sizes();
  for (auto& [name, value] : sizes) value = std::min(value, name == one ? own : others);
  return sizes;
}

void addLongestThatIsQuick(std::set<ir::Sizes>& all, const Workload& explored,
                           std::initializer_list<int64_t> lengths,
                           const std::function<ir::Sizes(int64_t)>& sizesFor) {
  constexpr double kMostAssignments = 200'000;
  for (const int64_t length : lengths) {
    const ir::Sizes sizes = sizesFor(length);
    if (harness::survey(explored.subject().kernel, sizes).statements > kMostAssignments) continue;
    all.insert(sizes);
    return;
  }
}

}  // namespace

std::set<ir::Sizes> sizesOfEachRemainder(const Workload& explored) {
  std::set<ir::Sizes> all;
  for (int64_t more = 0; more < ir::kGroup && !explored.sizes().empty(); ++more)
    all.insert(withOne(explored, "", 0, kShortLoop + more));
  return all;
}

std::set<ir::Sizes> sizesWithManyResults(const Workload& explored) {
  std::set<ir::Sizes> all;
  for (const std::string& name :
       explored.sizes() | std::views::keys | std::views::take(kMostLengthened)) {
    for (const int64_t others : {14, 15}) {
      addLongestThatIsQuick(all, explored, {4159, 1087, 319, 127}, [&](int64_t length) {
        return withOne(explored, name, length, others);
      });
    }
  }
  return all;
}

std::set<ir::Sizes> sizesWithManyEnds(const Workload& explored) {
  const std::initializer_list<int64_t> lengths = {384, 256, 176, 120, 80, 48, 24};
  std::set<ir::Sizes> all;
  for (int64_t more = 0; more < ir::kGroup; ++more) {
    addLongestThatIsQuick(all, explored, lengths,
                          [&](int64_t length) { return withOne(explored, "", 0, length + more); });
    for (const auto& [name, value] : explored.sizes() | std::views::take(kMostLengthened)) {
      if (value <= kShortLoop) continue;
      addLongestThatIsQuick(all, explored, lengths, [&](int64_t length) {
        return withOne(explored, name, kShortLoop + more, length);
      });
    }
  }
  return all;
}

}  // namespace tunectl::jit
