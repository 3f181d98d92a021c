#include "compiler/harness/sizes.h"

#include <clang/AST/ASTContext.h>
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "compiler/frontend/unit.h"
#include "compiler/harness/definitions.h"
#include "compiler/harness/harness.h"
#include "compiler/harness/size_sources.h"
#include "compiler/harness/usage.h"
#include "proto/kernel.pb.h"

namespace tunectl::harness {
namespace {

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
  for (const clang::Decl* decl : context.getTranslationUnitDecl()->decls()) {
    const auto* enumeration = llvm::dyn_cast<clang::EnumDecl>(decl);
    if (enumeration == nullptr) continue;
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

class Settler {
 public:
  Settler(const frontend::Unit& unit, const host::BoundKernel& bound, const v1::KernelSpec& spec)
      : kernel_(bound.kernel),
        macros_(bound.binding.reservedNames),
        function_(unit.definition(spec.function())),
        inputs_(makeHarness(unit, spec).inputs),
        usage_({&function_}),
        definitions_(function_) {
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
    takeConstants();

    ir::Sizes known;
    for (const auto& [name, size] : sizes_) {
      known[name] = size.value;
      needed_.erase(name);
    }
    sizes_.merge(chooseSizes(kernel_, inputs_, work, known, needed_));
    store(spec);
  }

 private:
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

  bool isIntegerInput(const std::string& name) const {
    return std::ranges::any_of(cellsNamed(name),
                               [](const Cell* cell) { return cell->kind == Cell::Kind::Integer; });
  }

  void findSizes() {
    for (const ir::Region& region : kernel_.regions) {
      for (const ir::Symbol& symbol : region.symbols) {
        if (symbol.type != ir::Scalar::Index) continue;
        for (const std::string& name : namesIn(symbol.estimate)) needed_[name];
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
    throw InputError(
        {place, fmt::format("'{}' has no size named '{}'", kernel_.function, name),
         !cellsNamed(name).empty() ? fmt::format("it is not an integer: use --set {}=VALUE", name)
         : macros_.contains(name)  ? fmt::format("it is a macro: use -D {}={}", name, value)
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
          throw InputError(
              {inputs_.location,
               fmt::format("'{}' is outside its array, whose extent is {}", name, *count)});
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
      throw InputError({inputs_.location,
                        fmt::format("'{}' has no input named '{}'", kernel_.function, name),
                        "its inputs are: " + listOf(names)});
    }
    auto value = parseNumber(setting.value());
    if (!value) value = enumeratorNamed(setting.value(), function_.getASTContext());
    if (!value) {
      throw InputError(
          {inputs_.location, fmt::format("the value '{}' for '{}' is not a number or an enumerator",
                                         setting.value(), name)});
    }
    checkValue(name, *value, inputs_.location);
    if (needed_.contains(name)) {
      sizes_.insert({name, {static_cast<int64_t>(*value), "--set"}});
    } else {
      settings_[name] = spell(*value);
    }
  }

  void takeComments() {
    for (const CommentedSize& size : commentedSizes(function_)) {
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
    const bool isCertain = llvm::isa<clang::ParmVarDecl>(declaration);
    if (!isCertain && *value == 0) return;
    if (needed_.contains(name)) {
      sizes_.insert({name, {static_cast<int64_t>(*value), origin}});
    } else if (isCertain || declaration.getType()->isFloatingType()) {
      // A setting would reach a field of the same name too.
      if (cellsNamed(name).size() == 1) settings_.insert({name, spell(*value)});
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

  const ir::Kernel& kernel_;
  const std::set<std::string>& macros_;
  const clang::FunctionDecl& function_;
  Inputs inputs_;
  Usage usage_;
  Definitions definitions_;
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
