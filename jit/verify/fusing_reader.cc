#include "jit/verify/fusing_reader.h"

#include <algorithm>
#include <cmath>

#include "jit/run/single_steps.h"
#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

constexpr int kChoices = 3;
using Support = std::array<int, kChoices>;
using Explained = std::array<bool, kChoices>;

int likeliest(const Support& support, int otherwise) {
  const auto* best = std::ranges::max_element(support);
  return support[otherwise] == *best ? otherwise : static_cast<int>(best - support.begin());
}

/// Which ways to compute `a * b + c * d` leave only numbers that were seen. A compiler that has a
/// rounded product at hand uses it, and an exact one may be an operand in memory.
template <typename Real>
Explained waysToExplain(const SeenNumbers& seen, Real a, Real b, Real c, Real d) {
  const Real left = a * b;
  const Real right = c * d;
  const bool isLeftExact = std::fma(a, b, -left) == 0;
  const bool isRightExact = std::fma(c, d, -right) == 0;
  const bool hasLeft = isLeftExact || seen.has(left);
  const bool hasRight = isRightExact || seen.has(right);
  const bool unfused = hasLeft && hasRight && seen.has(std::fma(left, Real{1}, right));
  return {unfused, hasRight && (isLeftExact || !unfused) && seen.has(std::fma(a, b, right)),
          hasLeft && (isRightExact || !unfused) && seen.has(std::fma(c, d, left))};
}

/// Leads the survey's code along the original's own roundings, so that each multiply-add gets the
/// operands that it had there.
class Follower {
 public:
  Follower(const SeenNumbers& seen, std::span<Support> support) : seen_(seen), support_(support) {}

  int choose(int64_t place, bool isFloat, const std::array<double, 4>& factors) {
    Support& support = support_[place];
    const int expected = likeliest(support, fusingChoices()[place]);
    // Between bursts there is nothing to find.
    if (++sinceTrusted_ > kLostAfter && hits_ == 0 && sinceTrusted_ % kStrideWhenLost != 0)
      return expected;
    const auto [a, b, c, d] = factors;
    const Explained explained = isFloat ? waysToExplain<float>(seen_, a, b, c, d)
                                        : waysToExplain<double>(seen_, a, b, c, d);
    const auto* first = std::ranges::find(explained, true);
    hits_ = first == explained.end() ? 0 : hits_ + 1;
    if (hits_ < kTrustedAfter) return expected;
    sinceTrusted_ = 0;
    for (int choice = 0; choice < kChoices; ++choice) support[choice] += explained[choice] ? 1 : 0;
    return explained[expected] ? expected : static_cast<int>(first - explained.begin());
  }

 private:
  /// One float in a hundred is among those seen by chance.
  static constexpr int64_t kTrustedAfter = 4;
  static constexpr int64_t kLostAfter = 256;
  static constexpr int64_t kStrideWhenLost = 251;

  const SeenNumbers& seen_;
  std::span<Support> support_;
  int64_t hits_ = kTrustedAfter;
  int64_t sinceTrusted_ = 0;
};

}  // namespace

FusingReader::FusingReader(const Object& surveyCode, const Object& original, FusingTable guess,
                           size_t rows)
    : surveyCode_(surveyCode),
      original_(original),
      guess_(std::move(guess)),
      levels_(guess_.size() / rows),
      support_(Mapping::shared(std::ssize(guess_) * int64_t{sizeof(Support)})) {}

void FusingReader::read(const Workload& workload, int mostSteps) {
  workload.inChild([&] {
    Rig rig(workload, 1);
    const Callable original = rig.load(original_);
    const double seconds = rig.callOnce(original, 0, 0).seconds;
    rig.restore(original, workload.layout().runs);
    const SeenNumbers seen(rig, original, seconds, mostSteps);

    const Callable survey = rig.load(surveyCode_);
    static std::optional<Follower> follower;
    fusingChooser() = [](int64_t place, int isFloat, double a, double b, double c, double d) {
      return follower->choose(place, isFloat != 0, {a, b, c, d});
    };
    // A later burst can be followed only once all that comes before it is right.
    constexpr int kMostPasses = 4;
    FusingTable before;
    for (int pass = 0; pass < kMostPasses && before != table(); ++pass) {
      std::ranges::copy(before = table(), fusingChoices().begin());
      follower.emplace(seen, support_.as<Support>());
      rig.restore(survey, workload.layout().runs);
      rig.callOnce(survey, 0, 0);
    }
    return "";
  });
}

FusingTable FusingReader::table() const {
  const std::span<const Support> support = support_.as<Support>();
  FusingTable table = guess_;
  for (size_t place = 0; place < table.size(); ++place) {
    const size_t level = place % levels_;
    // Upwards first: those are all vector loops, or all the one scalar loop.
    for (size_t distance = 0; distance < 2 * levels_; ++distance) {
      const size_t other = distance < levels_ ? level + distance : level - (distance - levels_);
      if (other >= levels_ || support[place - level + other] == Support{}) continue;
      const int8_t guessed = guess_[place - level + other];
      const int found = likeliest(support[place - level + other], guessed);
      if (found != guessed) table[place] = static_cast<int8_t>(found);
      break;
    }
  }
  return table;
}

}  // namespace tunectl::jit
