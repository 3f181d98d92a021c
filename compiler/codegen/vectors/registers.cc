#include "compiler/codegen/vectors/registers.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "compiler/codegen/vectors/interleaving.h"

namespace tunectl::codegen {
namespace {

/// Narrower unaligned loads seldom straddle cache lines, and beat a shuffle.
constexpr int kShuffleFromBytes = 64;
constexpr int kLeastMaskedBytes = 16;

/// Further back, a store has mostly reached the cache.
constexpr int kMostCarriedInRow = 3;

int countOf(const Lanes& lanes) { return static_cast<int>(lanes.size()); }

bool isSame(const Lanes& a, const Lanes& b) { return std::ranges::equal(a, b, ir::same); }

bool overlap(const Lanes& a, const Lanes& b) {
  return a[0]->name == b[0]->name && std::ranges::find_first_of(a, b, ir::same) != a.end();
}

Expr reversed(const Expr& vector) {
  std::vector<int> picks;
  for (int lane = vector->lanes; lane-- > 0;) picks.push_back(lane);
  return permutation(vector, vector, picks);
}

Lanes oneIterationOn(const Lanes& lanes, const std::string& counter) {
  const Expr next = plus(ir::variable(counter), 1);
  return mapped(lanes, [&](const Expr& element) { return restated(element, {{counter, next}}); });
}

}  // namespace

Expr Registers::bind(const Expr& value, const std::string& hint) {
  return value->operands.empty() && value->op != Op::Element ? value : declareVariable(value, hint);
}

Expr Registers::bindBeforeCuts(const Expr& value, const std::string& hint) {
  const bool cuts = value->op == Op::Cast && isInteger(value->operands[0]->type) &&
                    sizeOf(value->type) < std::min(sizeOf(value->operands[0]->type), 4);
  return cuts ? cast(value->type, bindBeforeCuts(value->operands[0], hint)) : bind(value, hint);
}

Expr Registers::declareVariable(const Expr& value, const std::string& hint) {
  const Expr variable =
      ir::variable(fmt::format("{}#{}", hint.substr(0, hint.find('#')) + "_v", variables_++),
                   value->type, value->lanes);
  code_.push_back(declare(variable, value));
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

void Registers::forget(const std::string& array) {
  if (unaliased_.contains(array)) return;
  std::erase_if(known_, [&](const auto& slot) { return slot.first->name == array; });
  for (Register& other : registers_) {
    if (!other.lanes.empty() && other.lanes[0]->name == array) other.lanes.clear();
  }
}

const Registers::Register* Registers::exactly(const Lanes& lanes) const {
  if (!std::ranges::all_of(lanes, [&](const Expr& element) { return known_.contains(element); })) {
    return nullptr;
  }
  const auto found = std::find_if(registers_.rbegin(), registers_.rend(),
                                  [&](const Register& held) { return isSame(held.lanes, lanes); });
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
    if (!contains(sources, holder)) sources.push_back(holder);
    picks.push_back(lane + (holder == sources[0] ? 0 : count));
  }
  if (sources.empty() || sources.size() + (missing ? 1 : 0) > 2) return nullptr;
  // Loading across two recent stores would stall until both have left the store buffer.
  if (contiguous && !anyStored && count * sizeOf(lanes[0]->type) < kShuffleFromBytes)
    return nullptr;
  const Expr first = registers_[sources[0]].variable;
  if (!missing) return permutation(first, registers_[sources.back()].variable, picks);
  exposed_.push_back(lanes);
  const Expr rest = broadcast(bind(fromMemory({missing}), missing->name), count);
  return permutation(first, rest, picks);
}

void Registers::flush(const Lanes& lanes) {
  std::erase_if(waiting_, [&](const auto& store) {
    const auto& [column, value] = store;
    if (!overlap(column, lanes)) return false;
    toMemory(column, value);
    return true;
  });
}

Expr Registers::loadSquare(const Lanes& column) {
  const Square square = loadedSquares_.at(column);
  const auto bound = [&](const Expr& value) { return bind(value, column[0]->name); };
  const auto rowAt = [&](int lane) { return bound(fromMemory(rowOf(square, lane))); };
  std::vector<Expr> columns;
  if (square.size() == column.size()) {
    columns = transposed(mapped(indices(square.size()), rowAt), bound);
  } else {
    for (const Lanes& one : square) prepareToRead(one);
    columns = loadInterleaved(square[0][0], std::ssize(square),
                              strideOf(column, storage_, /*fillsGaps=*/true), countOf(column),
                              storage_, bound);
  }
  for (size_t i = 0; i < square.size(); ++i) {
    if (loadedSquares_.erase(square[i]) > 0) remember(square[i], columns[i], false);
  }
  return exactly(column)->variable;
}

void Registers::storeInSquare(const Lanes& column, const Expr& value) {
  waiting_[column] = value;
  const Square& square = storedSquares_.at(column);
  if (!std::ranges::all_of(square, [&](const Lanes& one) { return waiting_.contains(one); }))
    return;
  std::vector<Expr> columns;
  for (const Lanes& one : square) columns.push_back(waiting_.extract(one).mapped());
  const auto bound = [&](const Expr& value) { return bind(value, column[0]->name); };
  if (square.size() < column.size())
    return append(code_, storeInterleaved(square[0][0], columns, storage_, bound));
  const std::vector<Expr> rows = transposed(columns, bound);
  for (size_t lane = 0; lane < rows.size(); ++lane) toMemory(rowOf(square, lane), rows[lane]);
}

void Registers::prepareToRead(const Lanes& lanes) {
  flush(lanes);
  std::erase_if(unread_, [&](const auto& store) { return store.first[0]->name == lanes[0]->name; });
}

Expr Registers::fromMemory(const Lanes& lanes) {
  prepareToRead(lanes);
  switch (directionOf(lanes, storage_)) {
    case 1: return vectorAt(lanes.front(), countOf(lanes));
    case -1: return reversed(bind(vectorAt(lanes.back(), countOf(lanes)), lanes[0]->name));
    default: break;
  }
  const auto bound = [&](const Expr& value) { return bind(value, lanes[0]->name); };
  if (const int stride = strideOf(lanes, storage_)) return loadStrided(lanes, stride, bound);
  const Expr doubled = loadDoubled(lanes, storage_, bound);
  return doubled ? doubled : compose(lanes);
}

void Registers::toMemory(const Lanes& lanes, const Expr& value) {
  const int direction = directionOf(lanes, storage_);
  if (direction != 0) {
    code_.push_back(assign(vectorAt(direction > 0 ? lanes.front() : lanes.back(), countOf(lanes)),
                           direction > 0 ? value : reversed(value)));
    return;
  }
  const std::string& array = lanes[0]->name;
  const int bytes = countOf(lanes) * sizeOf(value->type);
  if (const int stride = strideOf(lanes, storage_);
      stride > 0 && storage_.hasCheapMasks && bytes >= kLeastMaskedBytes &&
      bytes <= model::kWidestVectorBytes && !storage_.spared.contains(array) &&
      storage_.arrays.at(array).record.empty()) {
    const Block stores =
        storeStrided(lanes, stride, value, [&](const Expr& one) { return bind(one, array); });
    return extend(code_, stores);
  }
  for (int lane = 0; lane < countOf(lanes); ++lane) {
    code_.push_back(assign(lanes[lane], laneOf(value, lane)));
  }
}

Expr Registers::load(const Lanes& lanes) {
  accessed_.insert(lanes);
  if (const Register* held = exactly(lanes)) return held->variable;
  if (loadedSquares_.contains(lanes)) return loadSquare(lanes);
  Expr value;
  if (const auto sources = sources_.find(lanes); sources != sources_.end()) {
    const Expr first = load(sources->second[0]);
    const Expr second = load(sources->second[1]);
    std::vector<int> picks(lanes.size());
    std::iota(picks.begin(), picks.end(), offsetBetween(sources->second[0][0], lanes[0])->back());
    value = permutation(first, second, picks);
  } else if (lanes.size() > 1) {
    value = shuffled(lanes, directionOf(lanes, storage_) != 0);
  }
  if (!value) {
    exposed_.push_back(lanes);
    value = fromMemory(lanes);
  }
  const Expr variable = bind(value, lanes[0]->name);
  remember(lanes, variable, false);
  return variable;
}

bool Registers::noteStore(const Lanes& lanes, const Expr& variable) {
  accessed_.insert(lanes);
  stored_.insert(lanes);
  forget(lanes[0]->name);
  remember(lanes, variable, true);
  return !deferred_.contains(lanes);
}

void Registers::storeChanged(const Lanes& lanes, const Expr& now, const Expr& before) {
  const Expr variable = bind(now, lanes[0]->name);
  changed_.insert(lanes);
  if (!noteStore(lanes, variable)) return;
  prepareToRead(lanes);  // The lanes that it leaves keep what was stored before.
  changesToMemory(lanes, variable, bind(before));
}

void Registers::changesToMemory(const Lanes& lanes, const Expr& now, const Expr& before) {
  for (int lane = 0; lane < countOf(lanes); ++lane)
    code_.push_back(storeIfChanged(lanes[lane], laneOf(now, lane), laneOf(before, lane)));
}

void Registers::store(const Lanes& lanes, const Expr& value) {
  const std::string& array = lanes[0]->name;
  // What is cut short, only to be widened into a word again, keeps that in sight.
  const Expr cut = storedSquares_.contains(lanes) ? bindBeforeCuts(value, array) : value;
  const Expr variable = bind(cut, array);
  if (!noteStore(lanes, variable)) return;
  waiting_.erase(lanes);
  flush(lanes);
  if (storedSquares_.contains(lanes)) return storeInSquare(lanes, cut);
  // The vectors that hold another field would wait for these stores to leave the store buffer.
  if (lanes.size() > 1 && unaliased_.contains(array) && !storage_.arrays.at(array).record.empty()) {
    waiting_[lanes] = variable;
    return;
  }
  if (const auto earlier = unread_.find(lanes); earlier != unread_.end()) {
    std::fill(code_.begin() + earlier->second.first, code_.begin() + earlier->second.second,
              ir::scope({}));
  }
  const size_t begin = code_.size();
  toMemory(lanes, variable);
  unread_[lanes] = {begin, code_.size()};
}

void Registers::emitOpaque(Stmt stmt) {
  code_.push_back(std::move(stmt));
  ir::visitExpressions({code_.back()}, [&](const Expr& node) {
    if (node->op == Op::Element) forget(node->name);
  });
  unread_.clear();
}

void Registers::emitEndlessLoop(const std::function<void()>& body) {
  const auto cut = [&] {
    known_.clear();
    registers_.clear();
    return finish();
  };
  Block code = cut();
  body();
  code.push_back(whileLoop(integer(1), cut()));
  code_ = std::move(code);
}

Expr Registers::bindOpaque(const Expr& value) {
  unread_.clear();
  return bind(value);
}

void Registers::transposeAs(const Registers& trial) {
  const auto suitable = [&](LanesSet accesses) {
    std::erase_if(accesses, [&](const Lanes& lanes) {
      return !unaliased_.contains(lanes[0]->name) || deferred_.contains(lanes);
    });
    return accesses;
  };
  const LanesSet loads =
      suitable({trial.exposed_.begin() + std::ssize(exposed_), trial.exposed_.end()});
  loadedSquares_ = squaresAmong(loads, storage_);
  addPartialSquares(loads, storage_, loadedSquares_);
  storedSquares_ = squaresAmong(suitable(trial.stored_), storage_);
}

Block Registers::finish() {
  for (const auto& [column, value] : std::exchange(waiting_, {})) toMemory(column, value);
  unread_.clear();
  return std::exchange(code_, {});
}

/// A grid ends with the foremost access, so that nothing is read beyond what the loop touches.
void Registers::addWindows(const Row& loads, const Row& stores, int64_t step,
                           std::vector<Window>& windows) {
  const Lanes& any = loads.begin()->second;
  const int width = countOf(any);
  const auto add = [&](const Row::value_type& rear, const Row::value_type& front, int mostCarried) {
    const int64_t behind = front.first - step - rear.first;
    const auto carried = static_cast<int>(behind < 0 ? 1 : (behind + width - 1) / width + 1);
    const int64_t first = front.first - step - (carried - 1) * int64_t{width};
    if (carried > mostCarried || rear.first - first >= width) return;
    Window& window = windows.emplace_back(
        Window{rear.second, {}, carried, static_cast<int>(rear.first - first)});
    for (int64_t at = first; at <= front.first; at += width)
      window.grid.push_back(furtherAlong(front.second, at - front.first));
  };
  auto ahead = loads.begin();
  if (!stores.empty()) {
    // A load across two recent stores would wait until both have left the store buffer.
    const auto& front = *stores.rbegin();
    const auto isOnGrid = [&](const auto& one) { return (front.first - one.first) % width == 0; };
    if (std::ssize(stores) * width != step || front.first - stores.begin()->first >= step ||
        !std::ranges::all_of(stores, isOnGrid))
      return;
    if (!std::all_of(loads.begin(), loads.lower_bound(stores.begin()->first), isOnGrid))
      add(*loads.begin(), front, kMostCarriedInRow);
    ahead = loads.upper_bound(front.first);
    if (loads.rbegin()->first - step < front.first + width) return;
  }
  if (width * sizeOf(any[0]->type) >= kShuffleFromBytes &&
      ahead->first > loads.rbegin()->first - step)
    add(*ahead, *loads.rbegin(), 1);
}

std::vector<Registers::Window> Registers::windowsAlong(const std::string& counter) const {
  std::map<Expr, std::pair<Row, Row>, ir::ExprLess> rows;
  std::map<Expr, size_t, ir::ExprLess> widths;
  ExprSet unsuitable;
  for (const Lanes& lanes : accessed_) {
    for (const Expr& element : lanes) {
      if (element->operands.empty()) continue;
      const auto [row, offset] = placeInRow(element);
      if (directionOf(lanes, storage_) != 1 ||
          widths.try_emplace(row, lanes.size()).first->second != lanes.size()) {
        unsuitable.insert(row);
        continue;
      }
      (stored_.contains(lanes) ? rows[row].second : rows[row].first).emplace(offset, lanes);
      break;
    }
  }
  std::vector<Window> windows;
  for (const auto& [row, accesses] : rows) {
    const auto& [loads, stores] = accesses;
    const auto step = offsetBetween(row, oneIterationOn({row}, counter)[0]);
    if (!loads.empty() && !unsuitable.contains(row) && unaliased_.contains(row->name) && step &&
        std::all_of(step->begin(), step->end() - 1, std::logical_not()) && step->back() > 0 &&
        step->back() % static_cast<int64_t>(widths.at(row)) == 0)
      addWindows(loads, stores, step->back(), windows);
  }
  return windows;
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
  return std::ranges::all_of(accessed_, [&](const Lanes& other) {
    return !overlap(other, lanes) || isSame(other, lanes);
  });
}

Block Registers::loop(const Storage& storage, const NameSet& unaliased, const std::string& counter,
                      const Expr& first, const Expr& last,
                      const std::function<void(Registers&)>& body) {
  Registers trial(storage, unaliased);
  body(trial);

  // What an iteration loads and the one before held is loaded once, before the loop. The first
  // iteration would have loaded it anyway, so that is safe.
  Registers real(storage, unaliased);
  std::vector<Register> carried;
  std::map<Lanes, Expr, LanesLess> loaded;  // Of those that are stored only where they change.
  LanesSet seen;
  for (const Window& window : trial.windowsAlong(counter)) {
    // The lanes before the rearmost load are never used, and must not be read.
    const Expr rearmost = real.bind(real.fromMemory(window.rearmost), window.rearmost[0]->name);
    const auto picks =
        mapped(indices(rearmost->lanes), [&](int lane) { return std::max(lane - window.lead, 0); });
    carried.push_back({real.bind(permutation(rearmost, rearmost, picks)), window.grid[0], false});
    for (int i = 1; i < window.carried; ++i)
      carried.push_back({real.bind(real.fromMemory(window.grid[i]), window.grid[i][0]->name),
                         window.grid[i], false});
    seen.insert(window.grid.begin(), window.grid.begin() + window.carried);
    for (size_t i = 0; i + 1 < window.grid.size(); ++i) {
      for (int offset = 1; offset < rearmost->lanes; ++offset) {
        const Lanes between = *seen.insert(furtherAlong(window.grid[i], offset)).first;
        real.sources_[between] = {window.grid[i], window.grid[i + 1]};
      }
    }
  }
  std::erase_if(trial.exposed_, [&](const Lanes& lanes) {
    if (!unaliased.contains(lanes[0]->name) || !seen.insert(lanes).second) return true;
    const Lanes next = oneIterationOn(lanes, counter);
    if (!trial.worthCarrying(next)) return false;
    carried.push_back({real.bind(real.fromMemory(lanes), lanes[0]->name), lanes, false});
    if (std::ranges::equal(next, lanes, ir::same) && trial.stored_.contains(lanes) &&
        trial.isApartFromOthers(lanes)) {
      real.deferred_.insert(lanes);
      if (trial.changed_.contains(lanes))
        loaded[lanes] = real.declareVariable(carried.back().variable, "loaded");
    }
    return true;
  });
  Block code = real.finish();
  real.transposeAs(trial);

  for (const Register& kept : carried) real.remember(kept.lanes, kept.variable, false);
  body(real);
  Block handOver;
  for (const Register& kept : carried) {
    Expr next = real.load(oneIterationOn(kept.lanes, counter));
    if (next == kept.variable) continue;
    // All are read before any is assigned, since one may pass to another.
    if (contains(carried, next, &Register::variable)) {
      const Expr copy =
          ir::variable(fmt::format("next#{}", real.variables_++), next->type, next->lanes);
      real.code_.push_back(declare(copy, std::exchange(next, copy)));
    }
    handOver.push_back(assign(kept.variable, next));
  }
  Block iteration = real.finish();
  append(iteration, std::move(handOver));
  code.push_back(forLoop(ir::variable(counter), first, last, std::move(iteration)));

  for (const Register& kept : carried) {
    if (loaded.contains(kept.lanes)) {
      real.changesToMemory(kept.lanes, kept.variable, loaded.at(kept.lanes));
    } else if (real.deferred_.contains(kept.lanes)) {
      real.toMemory(kept.lanes, kept.variable);
    }
  }
  append(code, real.finish());
  return code;
}

}  // namespace tunectl::codegen
