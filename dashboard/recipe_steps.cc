#include "dashboard/recipe_steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "compiler/transform/syntax.h"

namespace tunectl::dashboard {
namespace {

namespace syntax = transform::syntax;
using fmt::format;
using Texts = std::vector<std::string>;

/// "a, b and c"
std::string listed(const Texts& items) {
  if (items.size() < 2) return items.empty() ? "" : items[0];
  return format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

template <typename Item, typename Describe>
std::string listed(const std::vector<Item>& items, const Describe& describe) {
  Texts texts;
  for (const Item& item : items) texts.push_back(describe(item));
  return listed(texts);
}

std::string valueText(syntax::Argument argument) {
  argument.key.clear();
  return toString(argument);
}

/// "S0.k.1" is "S0's tile loop k.1".
std::string loop(const std::string& name) {
  const size_t dot = name.find('.');
  if (dot == std::string::npos) return name;
  const bool isOverTiles = name.find_last_not_of("0123456789") == name.rfind('.');
  return format("{}'s {}loop {}", name.substr(0, dot), isOverTiles ? "tile " : "",
                name.substr(dot + 1));
}

/// A step's first clause as text. What a malformed step lacks is empty.
struct Parts {
  const syntax::Call& call;
  std::string subject = call.clauses[0].subject;
  Texts plain;
  std::map<std::string, std::string> options;

  explicit Parts(const syntax::Call& step) : call(step) {
    for (const syntax::Argument& argument : step.clauses[0].arguments) {
      if (argument.key.empty()) plain.push_back(valueText(argument));
      options[argument.key] = valueText(argument);
    }
  }

  std::string operator[](size_t place) const { return place < plain.size() ? plain[place] : ""; }

  /// The phrase around the option's value, if it is given.
  std::string with(const std::string& key, fmt::format_string<const std::string&> phrase,
                   const std::string& otherwise = "") const {
    return options.contains(key) ? format(phrase, options.at(key)) : otherwise;
  }

  std::string amounts() const {
    return listed(call.clauses[0].arguments, [](const syntax::Argument& amount) {
      return valueText(amount) + " along " + amount.key;
    });
  }

  std::string when(const char* once) const {
    const std::string at = with("at", "{}");
    return at.find('.') == std::string::npos ? format("once, {} {}'s nest", once, at)
                                             : "in each iteration of " + loop(at);
  }
};

std::string order(const syntax::Clause& clause) {
  Texts rows;
  for (const syntax::Argument& row : clause.arguments) {
    if (!row.isPlace) rows.push_back(valueText(row));
  }
  return format("{} by ({})", clause.subject, fmt::join(rows, ", "));
}

/// "b.2" is the second read of b.
std::string reads(const std::string& name) {
  const size_t dot = name.find('.');
  return dot == std::string::npos
             ? "what is read of " + name
             : format("read {} of {}", name.substr(dot + 1), name.substr(0, dot));
}

std::string product(const std::string& side) {
  return side == "none" ? "no product" : "the " + side + " product";
}

using Step = const Parts&;

const std::map<std::string, std::string (*)(Step)> kWords = {
    {"expand", [](Step s) { return format("Give {} a copy of its own {}", s[0], s.when("for")); }},
    {"store",
     [](Step s) { return format("Keep {} in the element that {} assigns", s[0], s.subject); }},
    {"split",
     [](Step s) {
       return format("Cut {} where {} is negative, zero and positive", s.subject, s[0]);
     }},
    {"halve", [](Step s) { return format("Cut {} in two, at half of {}", loop(s[0]), s[1]); }},
    {"prune",
     [](Step s) {
       return format("Compute only in the last iteration of {} what only that needs", loop(s[0]));
     }},
    {"peel",
     [](Step s) {
       return format("Run the border cases of {} apart, so that the rest needs no tests",
                     s.subject.empty() ? s[0] : s.subject);
     }},
    {"collapse", [](Step s) { return format("Merge {} into the loop around it", loop(s[0])); }},
    {"compact",
     [](Step s) { return format("Count only the iterations of {} that do work", loop(s[0])); }},
    {"unblock", [](Step s) { return format("Do without the blocks that {} counts", loop(s[0])); }},
    {"recount", [](Step s) { return format("Have {} count its sum with {}", loop(s[0]), s[1]); }},
    {"phases",
     [](Step s) { return format("Give each of {} phases of {} its own code", s[1], loop(s[0])); }},
    {"trim",
     [](Step s) {
       return format("Set apart the border of {}, where a branch guards a load", s[0]);
     }},
    {"join", [](Step s) { return format("Make one statement of all inside {}", loop(s[0])); }},
    {"pin",
     [](Step s) {
       return format("Give {} a loop over the one value of its subscript {}", s.subject, s[0]);
     }},
    {"unpair",
     [](Step s) {
       return format("Compute with the parts of complex numbers in the region of {}", s[0]);
     }},
    {"block", [](Step s) { return format("Count {} in blocks of {}", loop(s[0]), s[1]); }},
    {"hoist",
     [](Step s) {
       return format("Copy {} once for each run of {}", reads(s[0]), loop(s.with("at", "{}")));
     }},
    {"narrow", [](Step s) { return format("Compute {} in 8 or 16 bits", s[0]); }},
    {"unsum",
     [](Step s) {
       return format("Add terms {} of {}'s sum in earlier updates", listed(s.plain), s.subject);
     }},
    {"reassociate",
     [](Step s) { return format("Let {} combine terms in any order", listed(s.plain)); }},
    {"reciprocal",
     [](Step s) {
       return format("Multiply by reciprocals in {}, in place of dividing", listed(s.plain));
     }},

    {"distribute",
     [](Step s) {
       return format("Give {} each a copy of {}", listed(s.plain),
                     s.with("at", "the loop {}", "the outermost loop"));
     }},
    {"fuse", [](Step s) { return format("Join {} into one", listed(s.plain, loop)); }},
    {"permute",
     [](Step s) {
       return format("Nest {}'s loops as {}, from the outside in", s.subject,
                     fmt::join(s.plain, ", "));
     }},
    {"shift", [](Step s) { return format("Offset {} by {}", s.subject, s.amounts()); }},
    {"skew", [](Step s) { return format("Skew {} by adding {}", loop(s[0]), s[1]); }},
    {"offsets", [](Step s) { return "Fill the xfor's holes with " + listed(s.plain); }},
    {"reverse", [](Step s) { return format("Run {} backwards", loop(s[0])); }},
    {"stretch", [](Step s) { return format("Slow {} down {} times", loop(s[0]), s[1]); }},
    {"schedule", [](Step s) { return "Order " + listed(s.call.clauses, order); }},
    {"tile",
     [](Step s) { return format("Cut {}'s loops into tiles of {}", s.subject, s.amounts()); }},
    {"jam",
     [](Step s) {
       return format("Run {} iterations of {} together, innermost{}", s[1], loop(s[0]),
                     s.with("lag", ", each copy {} behind the one before"));
     }},
    {"unroll", [](Step s) { return format("Unroll {} in full", loop(s[0])); }},
    {"vector",
     [](Step s) {
       return format("Run {} iterations of {} as vector lanes{}{}", s[1], loop(s[0]),
                     s.with("width", ", {} to a vector"),
                     s.with("lag", ", each lane {} behind the one before"));
     }},
    {"parallel",
     [](Step s) {
       return format("Share {} among {} threads", loop(s[0]), s.with("threads", "{}", "OpenMP's"));
     }},

    {"kernel",
     [](Step s) {
       return format("Run {} on the GPU{}{}", loop(s[0]),
                     s.with("blocks", ", with {} loops over blocks"),
                     s.with("threads", " and {} over threads"));
     }},
    {"sync",
     [](Step s) { return format("Have a block's threads go through {} together", loop(s[0])); }},
    {"share",
     [](Step s) {
       return format("Copy what a block reads of {} into shared memory, {}", s[0],
                     s.when("before"));
     }},
    {"pack",
     [](Step s) {
       return format("Copy {} into a buffer, in the order of use, {}", reads(s[0]),
                     s.when("before"));
     }},
    {"stage",
     [](Step s) { return format("Work on a dense copy of {}, made {}", s[0], s.when("around")); }},
    {"shrink", [](Step s) { return format("Keep only what is still needed of {}", s[0]); }},
    {"offload",
     [](Step s) {
       return format("Run each tile from a separate memory{}{}", s.with("memory", " of {} bytes"),
                     s.with("buffers", "{}") == "2" ? ", in 2 buffers that take turns" : "");
     }},
    {"local",
     [](Step s) {
       return format("Give {} a buffer in the separate memory, filled {}", s[0], s.when("before"));
     }},
    {"prefetch",
     [](Step s) { return format("Prefetch what {} will touch {} iterations later", s[0], s[1]); }},
    {"stream", [](Step s) { return format("Store the results of {} past the caches", s[0]); }},
    {"align",
     [](Step s) { return format("Start the vectors of {} where its stores are aligned", s[0]); }},
    {"overlap",
     [](Step s) { return format("Run the ends of the rows of {} as whole vectors", s[0]); }},
    {"threshold",
     [](Step s) {
       return format("Leave calls with fewer than {} iterations of {} to the original loops", s[1],
                     s[0]);
     }},
    {"pragma",
     [](Step s) {
       return format(
           "Ask the compiler {} {}'s innermost loop",
           s.with("unroll", "{}") == "1" ? "not to unroll" : s.with("unroll", "for {} copies of"),
           s[0]);
     }},

    {"target",
     [](Step s) {
       return s[0] == "build" ? "Use the build's own instructions"
                              : "Compile the loops for " + s[0];
     }},
    {"contract",
     [](Step s) {
       return format("In the sums of {}, fuse {}{}{}{}{}", s.subject, listed(s.plain, product),
                     s.with("last", ", where groups of {}"),
                     s.with("at", " leave iterations of {} over"), s.with("over", ": of {}"),
                     s.with("nth", ", only number {}"));
     }},
};

/// What the numbers of a step are called.
const std::map<std::string, std::string> kKnobs = {{"tile", "tile"},
                                                   {"shift", "offset"},
                                                   {"jam", "copies"},
                                                   {"vector", "lanes"},
                                                   {"offsets", "hole"}};

/// The forms are `tile(S0: i=8)`, `offsets(S0: 1, 6)` and `jam(S0.i, 4, lag=2)`. Empty for no knob.
std::string knobName(const std::string& noun, const syntax::Clause& clause, size_t place) {
  const std::string& key = clause.arguments[place].key;
  if (!clause.subject.empty()) {
    return key.empty() ? format("{} {} of {}", noun, place + 1, clause.subject)
                       : format("{} of {}.{}", noun, clause.subject, key);
  }
  if (key == "width") return "";
  return format("{} of {}", key.empty() ? noun : key, toString(clause.arguments[0]));
}

}  // namespace

Json stepsJson(const std::string& recipe) try {
  Json steps = Json::array();
  for (const syntax::Call& call : syntax::parse(recipe)) {
    Json& step = steps.emplace_back(Json{{"text", toString(call)}});
    if (kWords.contains(call.name)) step["words"] = kWords.at(call.name)(Parts(call));
  }
  return steps;
} catch (const InputError&) {
  return Json::array({Json{{"text", recipe}}});
}

Json knobsJson(const std::string& recipe) try {
  Json knobs = Json::object();
  for (const syntax::Call& call : syntax::parse(recipe)) {
    const auto noun = kKnobs.find(call.name);
    const syntax::Clause& clause = call.clauses[0];
    for (size_t place = 0; noun != kKnobs.end() && place < clause.arguments.size(); ++place) {
      if (!clause.arguments[place].terms.empty()) continue;
      const std::string name = knobName(noun->second, clause, place);
      // A loop that is tiled twice has two knobs.
      std::string free = name;
      for (int level = 2; knobs.contains(free); ++level) free = format("{}, level {}", name, level);
      if (!name.empty()) knobs[free] = clause.arguments[place].constant;
    }
  }
  return knobs;
} catch (const InputError&) {
  return Json::object();
}

}  // namespace tunectl::dashboard
