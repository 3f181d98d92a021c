#include "compiler/codegen/registers.h"

#include <fmt/core.h>

#include <algorithm>

#include "compiler/ir/linear.h"

namespace tunectl::codegen {
namespace {

using ir::Expr;
using ir::Op;

/// Narrower unaligned loads seldom straddle cache lines, and beat a shuffle.
constexpr int kShuffleFromBytes = 64;

int countOf(const Lanes& lanes) { return static_cast<int>(lanes.size()); }

/// The constants by which two elements' subscripts differ, if that is all they differ by.
std::optional<std::vector<int64_t>> offsetBetween(const Expr& from, const Expr& to) {
  std::vector<int64_t> offsets;
  for (size_t i = 0; i < from->operands.size(); ++i) {
    ir::Linear gap = ir::linearize(to->operands[i]);
    gap.add(ir::linearize(from->operands[i]), -1);
    if (!gap.terms.empty()) return std::nullopt;
    offsets.push_back(gap.constant);
  }
  return offsets;
}

Expr vectorAt(const Expr& element, int lanes) {
  ir::Node node = *element;
  node.lanes = lanes;
  return ir::make(std::move(node));
}

Expr permutation(const Expr& a, const Expr& b, const std::vector<int>& picks) {
  ir::Node node{.op = Op::Shuffle, .type = a->type, .lanes = a->lanes, .operands = {a, b}};
  for (const int pick : picks) node.operands.push_back(ir::integer(pick));
  return ir::make(std::move(node));
}

Expr reversed(const Expr& vector) {
  std::vector<int> picks;
  for (int lane = vector->lanes; lane-- > 0;) picks.push_back(lane);
  return permutation(vector, vector, picks);
}

Expr laneOf(const Expr& vector, int lane) {
  if (vector->lanes == 1) return vector;
  return ir::make({.op = Op::Lane, .type = vector->type, .value = lane, .operands = {vector}});
}

Lanes oneIterationOn(const Lanes& lanes, const std::string& counter) {
  const Expr next = ir::binary(Op::Add, ir::variable(counter), ir::integer(1));
  Lanes result;
  for (const Expr& element : lanes) {
    result.push_back(ir::simplify(ir::substitute(element, {{counter, next}})));
  }
  return result;
}

}  // namespace

int directionOf(const Lanes& lanes, const Storage& storage) {
  const auto& strides = storage.arrays.at(lanes[0]->name).strides;
  if (lanes.size() < 2 || strides.empty() || !strides.back() ||
      !ir::isConstant(strides.back(), 1)) {
    return 0;
  }
  for (const int direction : {1, -1}) {
    std::vector<int64_t> step(strides.size());
    step.back() = direction;
    const auto apart = [&](const Expr& a, const Expr& b) { return offsetBetween(a, b) != step; };
    if (std::ranges::adjacent_find(lanes, apart) == lanes.end()) return direction;
  }
  return 0;
}

bool Registers::LanesLess::operator()(const Lanes& a, const Lanes& b) const {
  return std::ranges::lexicographical_compare(a, b, ir::ExprLess());
}

Expr Registers::bind(const Expr& value, const std::string& hint) {
  if (value->operands.empty() && value->op != Op::Element) return value;
  const Expr variable =
      ir::variable(fmt::format("{}#{}", hint.substr(0, hint.find('#')) + "_v", variables_++),
                   value->type, value->lanes);
  code_.push_back(ir::declare(variable, value));
  return variable;
}

void Registers::remember(const Lanes& lanes, const Expr& variable, bool stored) {
  for (int lane = 0; lane < countOf(lanes); ++lane) {
    const Slot slot{registers_.size(), lane};
    // A scalar copy must not displace the vector that later shuffles need.
    if (stored || lanes.size() > 1) {
      known_.insert_or_assign(lanes[lane], slot);
    } else {
      known_.try_emplace(lanes[lane], slot);
    }
  }
  if (stored) {
    for (Register& other : registers_) {
      const auto overwritten = [&](const Expr& element) {
        const auto slot = known_.find(element);
        return slot != known_.end() && slot->second.holder == registers_.size();
      };
      if (!other.lanes.empty() && other.lanes[0]->name == lanes[0]->name &&
          std::ranges::any_of(other.lanes, overwritten)) {
        other.lanes.clear();
      }
    }
  }
  registers_.push_back({variable, lanes, stored});
}

const Registers::Register* Registers::exactly(const Lanes& lanes) const {
  if (!std::ranges::all_of(lanes, [&](const Expr& element) { return known_.contains(element); })) {
    return nullptr;
  }
  const auto found = std::find_if(
      registers_.rbegin(), registers_.rend(),
      [&](const Register& held) { return std::ranges::equal(held.lanes, lanes, ir::same); });
  return found == registers_.rend() ? nullptr : &*found;
}

Expr Registers::shuffled(const Lanes& lanes, bool contiguous) {
  const int count = countOf(lanes);
  std::vector<size_t> sources;
  std::vector<int> picks;
  Expr missing;
  bool anyStored = false;
  for (const Expr& element : lanes) {
    const auto slot = known_.find(element);
    if (slot == known_.end() || registers_[slot->second.holder].variable->lanes != count) {
      if (missing || contiguous) return nullptr;
      missing = element;
      picks.push_back(count);
      continue;
    }
    const auto [holder, lane] = slot->second;
    anyStored = anyStored || registers_[holder].stored;
    if (std::ranges::count(sources, holder) == 0) sources.push_back(holder);
    picks.push_back(lane + (holder == sources[0] ? 0 : count));
  }
  if (sources.empty() || sources.size() + (missing ? 1 : 0) > 2) return nullptr;
  // Loading across two recent stores would stall until both have left the store buffer.
  if (contiguous && !anyStored && count * ir::sizeOf(lanes[0]->type) < kShuffleFromBytes)
    return nullptr;
  const Expr first = registers_[sources[0]].variable;
  if (!missing) return permutation(first, registers_[sources.back()].variable, picks);
  exposed_.push_back(lanes);
  const Expr rest = ir::make({.op = Op::Broadcast,
                              .type = first->type,
                              .lanes = count,
                              .operands = {bind(fromMemory({missing}), missing->name)}});
  return permutation(first, rest, picks);
}

Expr Registers::fromMemory(const Lanes& lanes) {
  std::erase_if(unread_, [&](const auto& store) { return store.first[0]->name == lanes[0]->name; });
  if (lanes.size() == 1) return lanes[0];
  switch (directionOf(lanes, storage_)) {
    case 1: return vectorAt(lanes.front(), countOf(lanes));
    case -1: return reversed(bind(vectorAt(lanes.back(), countOf(lanes)), lanes[0]->name));
    default:
      return ir::make(
          {.op = Op::Compose, .type = lanes[0]->type, .lanes = countOf(lanes), .operands = lanes});
  }
}

void Registers::toMemory(const Lanes& lanes, const Expr& value) {
  const int direction = directionOf(lanes, storage_);
  if (direction != 0) {
    code_.push_back(
        ir::assign(vectorAt(direction > 0 ? lanes.front() : lanes.back(), countOf(lanes)),
                   direction > 0 ? value : reversed(value)));
    return;
  }
  for (int lane = 0; lane < countOf(lanes); ++lane) {
    code_.push_back(ir::assign(lanes[lane], laneOf(value, lane)));
  }
}

Expr Registers::load(const Lanes& lanes) {
  accessed_.insert(lanes);
  if (const Register* held = exactly(lanes)) return held->variable;
  Expr value = lanes.size() > 1 ? shuffled(lanes, directionOf(lanes, storage_) != 0) : nullptr;
  if (!value) {
    exposed_.push_back(lanes);
    value = fromMemory(lanes);
  }
  const Expr variable = bind(value, lanes[0]->name);
  remember(lanes, variable, false);
  return variable;
}

void Registers::store(const Lanes& lanes, const Expr& value) {
  const std::string& array = lanes[0]->name;
  const Expr variable = bind(value, array);
  accessed_.insert(lanes);
  stored_.insert(lanes);
  if (!unaliased_.contains(array)) {
    std::erase_if(known_, [&](const auto& slot) { return slot.first->name == array; });
    for (Register& other : registers_) {
      if (!other.lanes.empty() && other.lanes[0]->name == array) other.lanes.clear();
    }
  }
  remember(lanes, variable, true);
  if (deferred_.contains(lanes)) return;
  if (const auto earlier = unread_.find(lanes); earlier != unread_.end()) {
    std::fill(code_.begin() + earlier->second.first, code_.begin() + earlier->second.second,
              ir::scope({}));
  }
  const size_t begin = code_.size();
  toMemory(lanes, variable);
  unread_[lanes] = {begin, code_.size()};
}

void Registers::emitOpaque(ir::Stmt stmt) {
  std::set<std::string> touched;
  code_.push_back(std::move(stmt));
  ir::visitExpressions({code_.back()}, [&](const Expr& node) {
    if (node->op == Op::Element && !unaliased_.contains(node->name)) touched.insert(node->name);
  });
  unread_.clear();
  std::erase_if(known_, [&](const auto& slot) { return touched.contains(slot.first->name); });
  for (Register& other : registers_) {
    if (!other.lanes.empty() && touched.contains(other.lanes[0]->name)) other.lanes.clear();
  }
}

ir::Block Registers::finish() {
  unread_.clear();
  return std::exchange(code_, {});
}

bool Registers::worthCarrying(const Lanes& next) const {
  bool anyStored = false;
  for (const Expr& element : next) {
    const auto slot = known_.find(element);
    if (slot == known_.end()) return false;
    anyStored = anyStored || registers_[slot->second.holder].stored;
  }
  return exactly(next) != nullptr ||
         (next.size() > 1 && (anyStored || directionOf(next, storage_) == 0));
}

bool Registers::isApartFromOthers(const Lanes& lanes) const {
  const std::set<Expr, ir::ExprLess> own(lanes.begin(), lanes.end());
  return std::ranges::all_of(accessed_, [&](const Lanes& other) {
    if (other[0]->name != lanes[0]->name || std::ranges::equal(other, lanes, ir::same)) return true;
    return std::ranges::none_of(other, [&](const Expr& element) { return own.contains(element); });
  });
}

ir::Block Registers::loop(const Storage& storage, const std::set<std::string>& unaliased,
                          const std::string& counter, const Expr& first, const Expr& last,
                          const std::function<void(Registers&)>& body) {
  Registers trial(storage, unaliased);
  body(trial);

  // What an iteration loads and the one before held is loaded once, before the loop. The first
  // iteration would have loaded it anyway, so that is safe.
  Registers real(storage, unaliased);
  std::vector<Register> carried;
  LanesSet seen;
  for (const Lanes& lanes : trial.exposed_) {
    if (!unaliased.contains(lanes[0]->name) || !seen.insert(lanes).second) continue;
    const Lanes next = oneIterationOn(lanes, counter);
    if (!trial.worthCarrying(next)) continue;
    carried.push_back({real.bind(real.fromMemory(lanes), lanes[0]->name), lanes, false});
    if (std::ranges::equal(next, lanes, ir::same) && trial.stored_.contains(lanes) &&
        trial.isApartFromOthers(lanes)) {
      real.deferred_.insert(lanes);
    }
  }
  ir::Block code = real.finish();

  for (const Register& kept : carried) real.remember(kept.lanes, kept.variable, false);
  body(real);
  ir::Block handOver;
  for (const Register& kept : carried) {
    Expr next = real.load(oneIterationOn(kept.lanes, counter));
    if (next == kept.variable) continue;
    // All are read before any is assigned, since one may pass to another.
    if (std::ranges::count(carried, next, &Register::variable) > 0) {
      const Expr copy =
          ir::variable(fmt::format("next#{}", real.variables_++), next->type, next->lanes);
      real.code_.push_back(ir::declare(copy, std::exchange(next, copy)));
    }
    handOver.push_back(ir::assign(kept.variable, next));
  }
  ir::append(real.code_, std::move(handOver));
  code.push_back(ir::forLoop(ir::variable(counter), first, last, real.finish()));

  for (const Register& kept : carried) {
    if (real.deferred_.contains(kept.lanes)) real.toMemory(kept.lanes, kept.variable);
  }
  ir::append(code, real.finish());
  return code;
}

}  // namespace tunectl::codegen
