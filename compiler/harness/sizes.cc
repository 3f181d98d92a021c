#include "compiler/harness/sizes.h"

#include <fmt/format.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <set>

#include "compiler/frontend/facts/program.h"
#include "compiler/frontend/source/diagnostics.h"
#include "compiler/frontend/unit.h"
#include "compiler/harness/default_sizes.h"
#include "compiler/harness/definitions.h"
#include "compiler/harness/harness.h"
#include "compiler/harness/shapes.h"
#include "compiler/ir/failures.h"
#include "proto/kernel.pb.h"

namespace tunectl::harness {
namespace {

struct CommentedSize {
  std::string name;
  int64_t value;
  Location location;
  bool isOwn;  ///< It stands in the function, or between it and the function before.
};

void parseComment(llvm::StringRef text, clang::SourceLocation start, bool isOwn,
                  const clang::SourceManager& sources, std::vector<CommentedSize>& sizes) {
  static const llvm::Regex clause("size[[:space:]]*\\(([^)]*)(\\)?)");
  const auto placeOf = [&](llvm::StringRef part) {
    const auto offset = static_cast<int>(part.data() - text.data());
    return frontend::locate(sources, start.getLocWithOffset(offset));
  };
  llvm::StringRef rest = text.ltrim("/*!< \t\r\n");
  if (!rest.consume_front("tune:")) return;
  llvm::SmallVector<llvm::StringRef> groups;
  for (; clause.match(rest, &groups); rest = rest.drop_front(groups[0].end() - rest.begin())) {
    llvm::SmallVector<llvm::StringRef> items;
    groups[1].split(items, ',');
    for (const llvm::StringRef item : items) {
      const auto [name, number] = item.split('=');
      int64_t value = 0;
      if (groups[2].empty() || name.trim().empty() || number.trim().getAsInteger(10, value)) {
        throw InputError({placeOf(item.ltrim()), "expected NAME=INTEGER in this comment",
                          "write it as // tune: size(n=2000, steps=50)"});
      }
      sizes.push_back({name.trim().str(), value, placeOf(name.trim()), isOwn});
    }
  }
}

/// The sizes that `// tune: size(n=2000, m=30)` comments give: the function's own first, then
/// those before the file's first function. Throws InputError for one that is malformed.
std::vector<CommentedSize> commentedSizes(const frontend::Program& program,
                                          const clang::FunctionDecl& function) {
  const clang::SourceManager& sources = program.sources;
  const clang::FileID file = sources.getMainFileID();
  // Instances of a template share their comments.
  const auto position =
      std::ranges::find(program.functions, function.getEndLoc(), &clang::FunctionDecl::getEndLoc);
  const bool isFirst = position == program.functions.begin();
  const unsigned ownEnd = program.offsetOf(function.getEndLoc());
  const unsigned ownBegin = isFirst ? 0 : program.offsetOf(position[-1]->getEndLoc());
  const unsigned preambleEnd = program.offsetOf(program.functions.front()->getBeginLoc());

  std::vector<CommentedSize> own;
  std::vector<CommentedSize> preamble;
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, program.context.getLangOpts());
  lexer.SetCommentRetentionState(true);
  clang::Token token;
  while (!lexer.LexFromRawLexer(token) && program.offsetOf(token.getLocation()) < ownEnd) {
    const unsigned offset = program.offsetOf(token.getLocation());
    if (!token.is(clang::tok::comment) || (offset < ownBegin && offset >= preambleEnd)) continue;
    parseComment(sources.getBufferData(file).substr(offset, token.getLength()), token.getLocation(),
                 offset >= ownBegin, sources, offset >= ownBegin ? own : preamble);
  }
  llvm::append_range(own, preamble);
  return own;
}

std::set<std::string> namesIn(const ir::Expr& expr) {
  std::set<std::string> names;
  if (!expr) return names;
  ir::visit(expr, [&](const ir::Expr& node) {
    if (node->op == ir::Op::Variable) names.insert(node->name);
  });
  return names;
}

std::string listOf(const std::set<std::string>& names) {
  constexpr ptrdiff_t kMostListed = 30;
  if (names.empty()) return "none";
  const auto end = std::ranges::next(names.begin(), kMostListed, names.end());
  return fmt::format("{}{}", fmt::join(names.begin(), end, ", "),
                     end == names.end() ? "" : ", ...");
}

std::optional<int64_t> enumeratorNamed(const std::string& name, const clang::ASTContext& context) {
  const auto declarations = context.getTranslationUnitDecl()->decls();
  for (const auto* enumeration : frontend::allOfKind<clang::EnumDecl>(declarations)) {
    for (const clang::EnumConstantDecl* constant : enumeration->enumerators()) {
      if (constant->getName() == name) return constant->getInitVal().getExtValue();
    }
  }
  return std::nullopt;
}

/// One spelling for each value, so that equal calls have equal keys.
std::string spell(long double value) {
  if (fits(value, ir::Scalar::Long)) return std::to_string(static_cast<int64_t>(value));
  if (fits(value, ir::Scalar::UnsignedLong)) return std::to_string(static_cast<uint64_t>(value));
  return fmt::format("{}", static_cast<double>(value));
}

/// Otherwise only checks name the symbol, as they do a vector's length in `at()`.
bool shapesLoops(const std::string& symbol, const ir::Region& region) {
  const auto namesIt = [&](const ir::Expr& expr) { return expr && ir::mentions(expr, symbol); };
  const std::function<bool(const ir::Control&)> isShaped = [&](const ir::Control& control) {
    bool isComputedWith = false;
    ir::visitExpressions(control.code,
                         [&](const ir::Expr& node) { isComputedWith |= node->name == symbol; });
    return control.name != ir::kFailures &&
           ((control.kind == ir::Control::Kind::Loop &&
             (namesIt(control.start) || namesIt(control.condition))) ||
            isComputedWith || llvm::any_of(control.body, isShaped) ||
            llvm::any_of(control.otherwise, isShaped));
  };
  return llvm::any_of(region.body, isShaped) ||
         llvm::any_of(region.arrays,
                      [&](const ir::Array& array) { return llvm::any_of(array.strides, namesIt); });
}

class Settler {
 public:
  Settler(const frontend::Unit& unit, const host::BoundKernel& bound, const v1::KernelSpec& spec)
      : program_(unit.program()),
        bound_(bound),
        function_(unit.definition(spec.function())),
        inputs_(makeHarness(unit, spec).inputs) {
    if (spec.init_function().empty()) return;
    std::optional<frontend::Unit> other;
    if (spec.has_init_source()) other.emplace(spec.init_source());
    for (const auto* parameter :
         (other ? *other : unit).definition(spec.init_function()).parameters()) {
      if (parameter->getType()->isRealType()) initParameters_.insert(parameter->getNameAsString());
    }
  }

  void settle(const WorkEstimate& work, v1::KernelSpec& spec) {
    findSizes();
    for (const v1::Size& size : spec.sizes()) {
      checkSize(size.name(), size.value(), inputs_.location);
      sizes_[size.name()] = {size.value(), "--size"};
    }
    for (const v1::Setting& setting : spec.settings()) takeSetting(setting);
    takeComments();
    takeOrigins();
    takeConstants();

    std::erase_if(needed_, [&](const auto& entry) { return sizes_.contains(entry.first); });
    sizes_.merge(chooseSizes(kernel_, inputs_, work, values(), needed_));
    fitShapes(shapesOf(spec));
    store(spec);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy = "") const {
    throw InputError({inputs_.location, cause, remedy});
  }

  std::vector<const Cell*> cellsNamed(const std::string& name) const {
    std::vector<const Cell*> cells;
    const auto selector = Selector::parse(name);
    for (const Buffer& buffer : inputs_.buffers) {
      for (const Cell& cell : buffer.cells) {
        if (selector && selector->selects(buffer, cell)) cells.push_back(&cell);
      }
    }
    return cells;
  }

  bool isLength(const std::string& name) const {
    return std::ranges::count(inputs_.buffers, name, &Buffer::length) > 0;
  }

  bool isIntegerInput(const std::string& name) const {
    return isLength(name) || std::ranges::any_of(cellsNamed(name), [](const Cell* cell) {
             return cell->kind == Cell::Kind::Integer;
           });
  }

  void findSizes() {
    for (const ir::Region& region : kernel_.regions) {
      for (const ir::Symbol& symbol : region.symbols) {
        if (symbol.type != ir::Scalar::Index) continue;
        for (const std::string& name : namesIn(symbol.estimate)) {
          if (!name.ends_with("size") || name.find('.') == std::string::npos) {
            needed_[name];
          } else if (shapesLoops(symbol.name, region)) {
            needed_[name].boundsLoop = true;
          }
        }
      }
    }
    for (const Buffer& buffer : inputs_.buffers) {
      for (const ir::Expr& extent : buffer.extents) {
        for (const std::string& name : namesIn(extent)) {
          if (isIntegerInput(name)) needed_[name].inExtent = true;
        }
      }
    }
    for (const std::string& name : definitions_.inputsBehindLoops(usage_)) {
      // An element may be data, as `start[0]` is, unless a region takes it for a size.
      const bool isScalar = name.back() != ']' && isIntegerInput(name);
      if (isScalar || needed_.contains(name)) needed_[name].boundsLoop = true;
    }
    for (auto& [name, size] : needed_) {
      for (const Cell* cell : cellsNamed(name)) {
        while (!fits(size.largest, cell->type)) size.largest /= 2;
      }
    }
  }

  void checkValue(const std::string& name, long double value, const Location& place) const {
    for (const Cell* cell : cellsNamed(name)) {
      if (fits(value, cell->type)) continue;
      throw InputError({place, fmt::format("{} does not fit '{}', whose type is {}", spell(value),
                                           name, ir::spelling(cell->type))});
    }
  }

  bool isSizeName(const std::string& name) const {
    return needed_.contains(name) || isIntegerInput(name) || initParameters_.contains(name);
  }

  void checkSize(const std::string& name, int64_t value, const Location& place) const {
    if (isSizeName(name)) return checkValue(name, value, place);
    std::set<std::string> names;
    for (const auto& [known, size] : needed_) names.insert(known);
    const bool isMacro = bound_.binding.reservedNames.contains(name);
    throw InputError({place, fmt::format("'{}' has no size named '{}'", kernel_.function, name),
                      !cellsNamed(name).empty()
                          ? fmt::format("it is not an integer: use --set {}=VALUE", name)
                      : isMacro ? fmt::format("it is a macro: use -D {}={}", name, value)
                                : "its sizes are: " + listOf(names)});
  }

  void checkSubscripts(const std::string& name) const {
    const Selector selector = *Selector::parse(name);
    for (const Buffer& buffer : inputs_.buffers) {
      for (const Cell& cell : buffer.cells) {
        if (!selector.selects(buffer, cell)) continue;
        std::vector<ir::Expr> extents = buffer.extents;
        for (const Dimension& inner : cell.dimensions) extents.push_back(ir::integer(inner.count));
        auto extent = extents.end() - std::ssize(selector.subscripts);
        for (const int64_t subscript : selector.subscripts) {
          const auto count = *extent ? ir::evaluate(*extent, values()) : std::nullopt;
          ++extent;
          if (!count || subscript < *count) continue;
          refuse(fmt::format("'{}' is outside its array, whose extent is {}", name, *count));
        }
      }
    }
  }

  void takeSetting(const v1::Setting& setting) {
    const std::string& name = setting.name();
    if (cellsNamed(name).empty() && !isSizeName(name)) {
      std::set<std::string> names;
      for (const Buffer& buffer : inputs_.buffers) {
        for (const Cell& cell : buffer.cells) {
          if (cell.isNumber() && buffer.role != Buffer::Role::Result)
            names.insert(cell.names.back());
        }
      }
      refuse(fmt::format("'{}' has no input named '{}'", kernel_.function, name),
             "its inputs are: " + listOf(names));
    }
    auto value = parseNumber(setting.value());
    if (!value) value = enumeratorNamed(setting.value(), function_.getASTContext());
    if (!value) {
      refuse(fmt::format("the value '{}' for '{}' is not a number or an enumerator",
                         setting.value(), name));
    }
    checkValue(name, *value, inputs_.location);
    if (needed_.contains(name)) {
      sizes_.insert({name, {static_cast<int64_t>(*value), "--set"}});
    } else {
      settings_[name] = spell(*value);
    }
  }

  void takeComments() {
    for (const CommentedSize& size : commentedSizes(program_, function_)) {
      if (!size.isOwn && !needed_.contains(size.name)) continue;
      checkSize(size.name, size.value, size.location);
      sizes_.insert(
          {size.name, {size.value, fmt::format("the comment on line {}", size.location.line)}});
    }
  }

  void takeConstant(const clang::ValueDecl& declaration, std::optional<long double> value,
                    const std::string& origin) {
    const std::string name = declaration.getNameAsString();
    if (!value || sizes_.contains(name) || cellsNamed(name).empty()) return;
    if (!declaration.getType()->isArithmeticType() && !needed_.contains(name)) return;
    // The one assignment to a global or a field may be a reset, or an option that is seldom taken.
    const bool isCertain = isa<clang::ParmVarDecl>(declaration);
    if (!isCertain && *value == 0) return;
    if (needed_.contains(name)) {
      sizes_.insert({name, {static_cast<int64_t>(*value), origin}});
    } else if (isCertain || declaration.getType()->isFloatingType()) {
      // A setting would reach a field of the same name too.
      if (cellsNamed(name).size() == 1) settings_.insert({name, spell(*value)});
    }
  }

  /// A constructor gives its argument to several fields, of which the user names one.
  void takeOrigins() {
    for (const clang::FieldDecl* field : usage_.fields) {
      if (!program_.isCpp() || !needed_.contains(field->getNameAsString())) continue;
      for (const clang::FieldDecl* other : usage_.fields) {
        const auto given = sizes_.find(other->getNameAsString());
        if (given == sizes_.end() ||
            definitions_.originsOf(*field).back() != definitions_.originsOf(*other).back())
          continue;
        sizes_.insert(
            {field->getNameAsString(), {given->second.value, "the value of " + given->first}});
      }
    }
  }

  void takeConstants() {
    for (const clang::ParmVarDecl* parameter : function_.parameters()) {
      takeConstant(*parameter, definitions_.constantOf(*parameter), "a constant at its only call");
    }
    for (const frontend::Reading& reading : usage_.readings) {
      if (!needed_.contains(reading.target->getNameAsString())) continue;
      takeConstant(*reading.target, definitions_.defaultOf(*reading.target), "its default");
    }
    const std::string assigned = "the constant that the file gives it";
    for (const clang::FieldDecl* field : usage_.fields) {
      takeConstant(*field, definitions_.constantOf(*field), assigned);
    }
    for (const clang::VarDecl* global : usage_.globals) {
      if (global->getAnyInitializer() == nullptr) {
        takeConstant(*global, definitions_.constantOf(*global), assigned);
      } else if (needed_.contains(global->getNameAsString())) {
        takeConstant(*global, definitions_.initialValueOf(*global), "its initial value");
      }
    }
  }

  /// A shape that is not given is the least that holds what the loops use, unless it is itself what
  /// bounds them.
  void fitShapes(const std::vector<Shape>& shapes) {
    constexpr int64_t kWidestHalo = 12;
    std::set<std::string> fixed;
    for (const auto& [name, size] : sizes_) {
      if (!needed_.contains(name)) fixed.insert(name);
    }
    ir::Sizes least = values();
    std::set<std::string> open;
    for (const Shape& shape : shapes) {
      for (const std::string& name :
           llvm::concat<const std::string>(shape.lowerBounds, shape.extents)) {
        if (needed_.contains(name)) least[*open.insert(name).first] = 1;
      }
    }
    least = fitted(kernel_, shapes, least, fixed);
    for (const Shape& shape : shapes) {
      for (const std::string& name : shape.extents) {
        if (open.contains(name) && needed_.at(name).boundsLoop && least.at(name) <= kWidestHalo) {
          least[name] = sizes_.at(name).value;
          open.erase(name);
        }
      }
    }
    for (const auto& [name, value] : fitted(kernel_, shapes, least, fixed)) {
      sizes_[name].value = value;
      if (open.contains(name)) sizes_[name].origin = "what the loops use";
    }
  }

  ir::Sizes values() const {
    ir::Sizes result;
    for (const auto& [name, size] : sizes_) result[name] = size.value;
    return result;
  }

  void store(v1::KernelSpec& spec) const {
    spec.clear_sizes();
    for (const auto& [name, size] : sizes_) {
      v1::Size& stored = *spec.add_sizes();
      stored.set_name(name);
      stored.set_value(size.value);
      stored.set_origin(size.origin);
    }
    // By name, so that `a` comes before `a[3]`, which refines it.
    spec.clear_settings();
    for (const auto& [name, value] : settings_) {
      checkSubscripts(name);
      v1::Setting& stored = *spec.add_settings();
      stored.set_name(name);
      stored.set_value(value);
    }
  }

  const frontend::Program& program_;
  const host::BoundKernel& bound_;
  const ir::Kernel& kernel_ = bound_.kernel;
  const clang::FunctionDecl& function_;
  Inputs inputs_;
  Usage usage_{{&function_}};
  Definitions definitions_{program_, function_};
  std::set<std::string> initParameters_;
  std::map<std::string, OpenSize> needed_;
  std::map<std::string, ChosenSize> sizes_;
  std::map<std::string, std::string> settings_;
};

}  // namespace

void settleSizes(const frontend::Unit& unit, const host::BoundKernel& bound,
                 const WorkEstimate& work, v1::KernelSpec& spec) {
  Settler(unit, bound, spec).settle(work, spec);
}

}  // namespace tunectl::harness
