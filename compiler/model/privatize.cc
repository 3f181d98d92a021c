#include "compiler/model/privatize.h"

#include <algorithm>
#include <span>

namespace tunectl::model {
namespace {

using ir::Control;
using Body = std::vector<Control>;

/// What running a piece of code does to scalars.
struct Effect {
  NameSet exposed;   ///< May be read before it is written.
  NameSet assigned;  ///< Is certainly written.
  NameSet written;
  NameSet touched;

  void then(const Effect& next) {
    for (const std::string& name : next.exposed) {
      if (!assigned.contains(name)) exposed.insert(name);
    }
    assigned.insert(next.assigned.begin(), next.assigned.end());
    written.insert(next.written.begin(), next.written.end());
    touched.insert(next.touched.begin(), next.touched.end());
  }
};

/// Of code that runs one of two pieces.
Effect either(Effect a, Effect b) {
  NameSet both;
  std::ranges::set_intersection(a.assigned, b.assigned, std::inserter(both, both.end()));
  a.assigned.clear();
  a.then(b);
  a.assigned = std::move(both);
  return a;
}

bool isScalar(const Expr& expr) { return expr->op == Op::Element && expr->operands.empty(); }

Effect reading(const Expr& expr) {
  Effect effect;
  ir::visit(expr, [&](const Expr& node) {
    if (isScalar(node)) effect.exposed.insert(node->name);
  });
  effect.touched = effect.exposed;
  return effect;
}

Effect effectOf(const Block& code) {
  Effect effect;
  for (const Stmt& stmt : code) {
    if (stmt.value) effect.then(reading(stmt.value));
    if (stmt.target && isScalar(stmt.target)) {
      const NameSet name = {stmt.target->name};
      effect.then({{}, name, name, name});
    } else if (stmt.target) {
      effect.then(reading(stmt.target));
    }
    // A `continue` can skip any part of a loop's body, so nothing there is certain for its advance.
    if (stmt.kind == Stmt::Kind::While) {
      effect.then(either(either(effectOf(stmt.body), effectOf(stmt.otherwise)), {}));
    } else if (stmt.kind == Stmt::Kind::If) {
      effect.then(either(effectOf(stmt.body), effectOf(stmt.otherwise)));
    }
  }
  return effect;
}

Effect effectOf(std::span<const Control> body) {
  Effect effect;
  for (const Control& node : body) {
    effect.then(node.kind == Control::Kind::Statement
                    ? effectOf(node.code)
                    : either(effectOf(node.body), effectOf(node.otherwise)));
  }
  return effect;
}

void replaceScalar(std::span<Control> body, const std::string& name, const Expr& replacement) {
  for (Control& node : body) {
    node.code = redirected(node.code, ir::element(name, replacement->type, {}), replacement);
    replaceScalar(node.body, name, replacement);
    replaceScalar(node.otherwise, name, replacement);
  }
}

class Privatizer {
 public:
  explicit Privatizer(ir::Region& region) : region_(region) {}

  /// `live` holds the scalars whose value after the body a later statement of the region may read.
  void run(Body& body, const NameSet& live) {
    NameSet liveAfter = live;
    for (size_t i = body.size(); i-- > 0;) {
      const Effect effect = effectOf(std::span(&body[i], 1));
      descend(body[i], effect, liveAfter);
      for (const std::string& name : effect.assigned) liveAfter.erase(name);
      liveAfter.insert(effect.exposed.begin(), effect.exposed.end());
    }
    if (!iterators_.empty()) privatizeIn(body, live);
  }

 private:
  void descend(Control& node, const Effect& effect, NameSet live) {
    if (node.kind == Control::Kind::Statement) return;
    const bool loops = node.kind == Control::Kind::Loop;
    if (loops) {
      live.insert(effect.exposed.begin(), effect.exposed.end());
      iterators_.push_back(ir::variable(node.name));
    }
    run(node.body, live);
    run(node.otherwise, live);
    if (loops) iterators_.pop_back();
  }

  void privatizeIn(Body& body, const NameSet& live) {
    std::vector<Effect> effects;
    Effect whole;
    for (const Control& node : body)
      whole.then(effects.emplace_back(effectOf(std::span(&node, 1))));

    std::vector<bool> joinsPrevious(body.size());
    Body copies;
    for (const std::string& name : whole.written) {
      const Array scalar = *std::ranges::find(region_.arrays, name, &Array::name);
      const bool kept = !scalar.isTemporary && scalar.liveOut;
      if (whole.exposed.contains(name) || live.contains(name)) continue;
      if (kept && !whole.assigned.contains(name)) continue;

      const auto uses = [&](size_t i) { return effects[i].touched.contains(name); };
      const std::vector<size_t> places = filtered(indices<size_t>(body.size()), uses);
      const std::span users(&body[places.front()], &body[places.back()] + 1);
      if (std::ranges::any_of(users, holdsCopy)) continue;
      // The user chose its stem, so its tag must be one that no other pass gives.
      const std::string fresh = name + "#own" + std::to_string(++copiesMade_);
      if (!kept && std::ranges::all_of(users, isStatement)) {
        const Expr local = ir::variable(fresh, scalar.element);
        replaceScalar(users, name, local);
        users.front().code.insert(users.front().code.begin(), declare(local, nullptr));
        std::fill_n(joinsPrevious.begin() + places.front() + 1, users.size() - 1, true);
        continue;
      }
      const Expr expanded = ir::element(fresh, scalar.element, iterators_);
      replaceScalar(users, name, expanded);
      region_.arrays.push_back({.name = fresh,
                                .element = scalar.element,
                                .liveOut = false,
                                .origin = Array::Origin::Privatized,
                                .standsFor = name});
      if (!kept) continue;
      copies.push_back({.kind = Control::Kind::Statement,
                        .location = users.back().location,
                        .code = {assign(ir::element(name, scalar.element, {}), expanded)},
                        .runsLastOnly = true});
    }
    mergeRuns(body, joinsPrevious);
    extend(body, copies);
  }

  static bool isStatement(const Control& node) { return node.kind == Control::Kind::Statement; }

  /// A copy runs on its last instance only, so it assigns nothing for certain in an outer loop.
  static bool holdsCopy(const Control& node) {
    return node.runsLastOnly || std::ranges::any_of(node.body, holdsCopy) ||
           std::ranges::any_of(node.otherwise, holdsCopy);
  }

  ir::Region& region_;
  std::vector<Expr> iterators_;
  int copiesMade_ = 0;
};

}  // namespace

void mergeRuns(Body& body, const std::vector<bool>& joinsPrevious) {
  Body merged;
  for (size_t i = 0; i < body.size(); ++i) {
    if (joinsPrevious[i]) {
      append(merged.back().code, std::move(body[i].code));
    } else {
      merged.push_back(std::move(body[i]));
    }
  }
  body = std::move(merged);
}

ir::Region privatizeScalars(ir::Region region) {
  Privatizer(region).run(region.body, {});
  return region;
}

}  // namespace tunectl::model
