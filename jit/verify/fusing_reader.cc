#include "jit/verify/fusing_reader.h"

#include <algorithm>
#include <cmath>

#include "compiler/ir/seats.h"
#include "jit/run/single_steps.h"
#include "jit/runtime/hooks.h"

namespace tunectl::jit {
namespace {

constexpr int kChoices = 3;

/// What some instances of a multiply-add say of its choices.
struct Evidence {
  /// The instances in which it leaves only numbers that were seen.
  std::array<int, kChoices> explains = {};
  /// Those in which it also rounds each product that was seen, as a compiler does that has one at
  /// hand. That proves nothing, since another instance may have the same product.
  std::array<int, kChoices> suggests = {};

  void add(const Evidence& more) {
    std::ranges::transform(explains, more.explains, explains.begin(), std::plus());
    std::ranges::transform(suggests, more.suggests, suggests.begin(), std::plus());
  }
  int instances() const { return std::ranges::max(explains); }
  int likeliest(int otherwise) const {
    return std::ranges::max({otherwise, 0, 1, 2}, {}, [&](int choice) {
      return std::pair(explains[choice], suggests[choice]);
    });
  }
  int unlessRefuted(int choice) const {
    return explains[choice] == instances() ? choice : likeliest(choice);
  }
};

/// Of one instance of `a * b + c * d`. An exact product may be an operand in memory.
template <typename Real>
Evidence evidenceIn(const SeenNumbers& seen, Real a, Real b, Real c, Real d) {
  const Real left = a * b;
  const Real right = c * d;
  const bool isLeftExact = std::fma(a, b, -left) == 0;
  const bool isRightExact = std::fma(c, d, -right) == 0;
  const bool hasLeft = isLeftExact || seen.has(left);
  const bool hasRight = isRightExact || seen.has(right);
  const bool unfused = hasLeft && hasRight && seen.has(std::fma(left, Real{1}, right));
  const bool fusesLeft = hasRight && seen.has(std::fma(a, b, right));
  const bool fusesRight = hasLeft && seen.has(std::fma(c, d, left));
  return {.explains = {unfused, fusesLeft, fusesRight},
          .suggests = {unfused, fusesLeft && (isLeftExact || !unfused),
                       fusesRight && (isRightExact || !unfused)}};
}

/// A seat takes what the nearest level with ample evidence has, unless its own refutes that.
void correctRow(std::span<int8_t> row, std::span<const Evidence> bySeat) {
  constexpr int kAmple = 16;
  std::array<Evidence, ir::kLevels> byLevel;
  std::array<int, ir::kLevels> guessed = {};
  for (int seat = 0; seat < ir::kSeats; ++seat) {
    byLevel[ir::kSeating[seat].level].add(bySeat[seat]);
    guessed[ir::kSeating[seat].level] = row[seat];
  }
  std::vector<int> ample;
  for (int level = 0; level < ir::kLevels; ++level) {
    if (byLevel[level].instances() >= kAmple) ample.push_back(level);
  }
  for (int seat = 0; seat < ir::kSeats; ++seat) {
    const int level = ir::kSeating[seat].level;
    int choice = row[seat];
    if (!ample.empty()) {
      // Higher levels come first: they are all vector loops, or all the one scalar loop.
      const int witness = *std::min(std::ranges::lower_bound(ample, level), ample.end() - 1);
      const int found = byLevel[witness].likeliest(guessed[witness]);
      if (found != guessed[witness]) choice = found;
    }
    row[seat] =
        static_cast<int8_t>(bySeat[seat].unlessRefuted(byLevel[level].unlessRefuted(choice)));
  }
}

/// Leads the survey's code along the original's own roundings, so that each multiply-add gets the
/// operands that it had there.
class Follower {
 public:
  Follower(const SeenNumbers& seen, std::span<Evidence> evidence)
      : seen_(seen), evidence_(evidence) {}

  int choose(int64_t place, bool isFloat, const std::array<double, 4>& factors) {
    const int expected = evidence_[place].unlessRefuted(fusingChoices()[place]);
    // Between bursts there is nothing to find.
    if (++sinceTrusted_ > kLostAfter && hits_ == 0 && sinceTrusted_ % kStrideWhenLost != 0)
      return expected;
    const auto [a, b, c, d] = factors;
    const Evidence own =
        isFloat ? evidenceIn<float>(seen_, a, b, c, d) : evidenceIn<double>(seen_, a, b, c, d);
    hits_ = own.instances() > 0 ? hits_ + 1 : 0;
    if (hits_ < kTrustedAfter) return expected;
    sinceTrusted_ = 0;
    evidence_[place].add(own);
    return own.unlessRefuted(expected);
  }

 private:
  /// One float in a hundred is among those seen by chance.
  static constexpr int64_t kTrustedAfter = 4;
  static constexpr int64_t kLostAfter = 256;
  static constexpr int64_t kStrideWhenLost = 251;

  const SeenNumbers& seen_;
  std::span<Evidence> evidence_;
  int64_t hits_ = kTrustedAfter;
  int64_t sinceTrusted_ = 0;
};

}  // namespace

FusingReader::FusingReader(const Object& surveyCode, const Object& original, FusingTable guess)
    : surveyCode_(surveyCode),
      original_(original),
      guess_(std::move(guess)),
      evidence_(Mapping::shared(std::ssize(guess_) * int64_t{sizeof(Evidence)})) {}

int FusingReader::read(const Workload& workload, int mostSteps) try {
  return std::stoi(workload.inChild([&] {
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
    const int passes = seen.steps() < mostSteps / 2 ? 1 : 4;
    FusingTable before;
    for (int pass = 0; pass < passes && before != table(); ++pass) {
      std::ranges::copy(before = table(), fusingChoices().begin());
      follower.emplace(seen, evidence_.as<Evidence>());
      rig.restore(survey, workload.layout().runs);
      rig.callOnce(survey, 0, 0);
    }
    return std::to_string(seen.steps());
  }));
} catch (const RunFailure&) {
  return mostSteps;  // As where the original blocks signals. The search can do without.
}

FusingTable FusingReader::table() const {
  FusingTable table = guess_;
  for (size_t first = 0; first < table.size(); first += ir::kSeats) {
    correctRow(std::span(table).subspan(first, ir::kSeats),
               evidence_.as<Evidence>().subspan(first, ir::kSeats));
  }
  return table;
}

}  // namespace tunectl::jit
