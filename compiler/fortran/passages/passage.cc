#include "compiler/fortran/passages/passage.h"

#include <fmt/format.h>

#include <climits>
#include <ranges>

#include "compiler/fortran/passages/reference.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

using Role = Directive::Role;
using Input = v1::FortranPassage::Input;
using Words = std::vector<std::string>;

/// Refuses directives that the C does not obey, and pins the macros that it rests on.
MacroPins pinsOf(const Program& program, const Macros& macros, const Translator& translator,
                 int first, int last) {
  std::set<int> obeyed;
  for (const int loop : translator.parallelLoops() | std::views::keys)
    obeyed.insert(program.files[0].before(program.tree.statements(loop).first_line()).back().first);
  MacroPins pins;
  const auto check = [&](int file, int from, int to) {
    for (const Directive& directive : program.files[file].directivesIn(from, to)) {
      const int line = file == 0 ? directive.first : 0;
      if (directive.role == Role::Conditional)
        refuse("a line among the loops is only for builds with OpenMP", line);
      if (directive.role == Role::Binding || directive.role == Role::Other ||
          (directive.role == Role::ParallelDo && (file != 0 || !obeyed.contains(line))))
        refuse("a directive of OpenMP must stay among the loops", line);
    }
    // Another file may be built with other macros, which no test here can see.
    MacroPins unseen;
    macros.pin(program.files[file], from, to, file == 0 ? pins : unseen);
    if (!unseen.forPreprocessor.empty()) refuse("a procedure of another file depends on macros");
  };
  check(0, first, last);
  for (const int number : translator.inlinedProcedures()) {
    const tree::Procedure& inlined = program.tree.procedures(number);
    check(inlined.file(), inlined.first_line(), inlined.last_line());
  }
  return pins;
}

/// Those of other files that are called from outside them, by their numbers.
void addCalleesOf(const Tree& tree, const Frame& caller, std::set<int>& callees) {
  for (const Frame* callee : caller.callees | std::views::values) {
    const int file = tree.procedures(callee->procedure).file();
    if (file != 0 && file != tree.procedures(caller.procedure).file())
      callees.insert(callee->procedure);
    addCalleesOf(tree, *callee, callees);
  }
}

std::string elementAt(const Variable& array, const char* bound) {
  const Words subscripts = mapped(indices(array.dimensions.size()), [&](int k) {
    return fmt::format("{}({}, {})", bound, array.designator, k + 1);
  });
  return array.designator +
         (subscripts.empty() ? "" : fmt::format("({})", fmt::join(subscripts, ", ")));
}

class Inputs {
 public:
  Inputs(const Program& program, const Signature& signature, v1::FortranPassage& passage)
      : program_(program), signature_(signature), passage_(passage) {}

  /// Scalars come first, since the types of arrays name them.
  void add(const Variables& variables) {
    for (const bool areValues : {true, false}) {
      for (const Variable& variable : variables.all()) {
        const bool isValue = !variable.isMemory && variable.dimensions.empty() &&
                             variable.type.category() != Type::DERIVED;
        if (isValue != areValues || variable.origin == Variable::Origin::Inner) continue;
        if (variable.origin == Variable::Origin::Table) {
          addNamed(variable.name).set_declaration(definitionOf(variable));
        } else {
          isValue ? addValue(variable) : addMemory(variable);
        }
      }
    }
  }

  std::string definitionOf(const Variable& table) const {
    return fmt::format("static const {} = {{{}}};", table.declaration(tree_),
                       fmt::join(numbersInC(*table.value, table.type), ", "));
  }

 private:
  Input& addNamed(const std::string& name) {
    Input& input = *passage_.add_inputs();
    input.set_name(name);
    return input;
  }

  Input& addGiven(const std::string& name, const Variable& variable, const std::string& actual) {
    Input& input = addNamed(name);
    input.set_actual(actual);
    input.set_use(variable.use);
    input.set_actual_in_reference(firstElementInReference(variable, signature_));
    input.set_interoperable_type(interoperableType(variable.type));
    if (program_.dialect.lacksAssumedType && input.interoperable_type().empty())
      refuse(fmt::format("Fortran 2008 cannot hand '{}' to C", variable.designator));
    input.mutable_conditions()->Add(variable.conditions.begin(), variable.conditions.end());
    if (variable.symbol == nullptr) return input;
    for (int k = 0; k < std::ssize(variable.dimensions); ++k) {
      if (variable.dimensions[k].extent)
        input.add_conditions(
            fmt::format("ubound({0}, {1}) >= lbound({0}, {1})", variable.designator, k + 1));
    }
    const Symbol::Form form = variable.symbol->form();
    if (!variable.dimensions.empty() && form >= Symbol::ASSUMED_SHAPE &&
        form != Symbol::ALLOCATABLE && !variable.symbol->is_contiguous())
      input.add_conditions(fmt::format("is_contiguous({})", variable.designator));
    input.add_conditions(fmt::format("storage_size({}) == {}", actual, 8 * bytesOf(variable.type)));
    return input;
  }

  int64_t bytesOf(const Type& type) const {
    if (type.category() == Type::DERIVED) return tree_.records(type.record()).bytes();
    return int64_t{type.kind()} * (type.category() == Type::COMPLEX ? 2 : 1);
  }

  void addValue(const Variable& variable) {
    Input& input = addGiven(variable.name, variable, variable.designator);
    input.set_declaration(
        fmt::format("{0} {1} = *({0} *)@;", spelledInC(tree_, variable.type), variable.name));
    input.set_is_value(true);
  }

  void addMemory(const Variable& variable) {
    Words checks;
    for (const Dimension& dimension : variable.dimensions) {
      if (variable.origin != Variable::Origin::Host) break;
      if (!dimension.hasFreeLower())
        checks.push_back(dimension.lowerName + " == " + dimension.lower.text());
      if (dimension.extent && !dimension.hasFreeExtent())
        checks.push_back(dimension.extentName + " == " + dimension.extent->text());
    }
    // gfortran takes a pointer to one component of an array's elements for contiguous.
    if (!variable.dimensions.empty() && variable.symbol->form() >= Symbol::POINTER) {
      const std::string last = variable.name + "_Last";
      addGiven(last, variable, elementAt(variable, "ubound"))
          .set_declaration("char *" + last + " = @;");
      checks.push_back(
          fmt::format("{} - (char *)@ == ({} - 1) * {}", last,
                      fmt::join(mapped(variable.dimensions, &Dimension::extentName), " * "),
                      bytesOf(variable.type)));
    }
    Input& input = addGiven(variable.name, variable, elementAt(variable, "lbound"));
    input.set_check(fmt::to_string(fmt::join(checks, " && ")));
    const std::string type = spelledInC(tree_, variable.type);
    const std::string declaration = variable.declaration(tree_);
    const std::string brackets =
        declaration.substr(std::min(declaration.find('['), declaration.size()));
    input.set_declaration(contains(signature_.memories, &variable)
                              ? fmt::format("{} (*{}){} = @;", type, variable.name,
                                            brackets.substr(brackets.find(']') + 1))
                              : fmt::format("{0} (*{1}_Whole){2} = @;\n#define {1} (*{1}_Whole)",
                                            type, variable.name, brackets));
  }

  const Program& program_;
  const Tree& tree_ = program_.tree;
  const Signature& signature_;
  v1::FortranPassage& passage_;
};

void addShapes(const Signature& signature, v1::FortranPassage& passage) {
  std::set<std::string> names;
  for (const Variable* array : signature.memories) {
    for (const Dimension& dimension : array->dimensions)
      names.insert({dimension.lowerName, dimension.extentName});
  }
  const auto nameIn = [&](const std::optional<Index>& index) {
    const std::string text = index ? index->text() : "";
    return names.contains(text) && signature.takes(text) ? text : "";
  };
  for (const Variable* array : signature.memories) {
    v1::FortranPassage::Shape& shape = *passage.add_shapes();
    shape.set_array(array->name);
    for (const Dimension& dimension : array->dimensions | std::views::reverse) {
      shape.add_lower_bounds(nameIn(dimension.lower));
      shape.add_extents(nameIn(dimension.extent));
    }
  }
}

}  // namespace

v1::LineRange linesAround(const Program& program, const Statement& statement, int lastLineOfOuter) {
  const Lines& lines = program.files[0];
  v1::LineRange range;
  if (statement.starts_line()) range.set_first(statement.first_line());
  // A labelled statement may be the end of a loop too.
  if (statement.ends_line() && statement.last_line() < lastLineOfOuter)
    range.set_last(statement.last_line());
  bool isAdjacent = true;
  for (const Directive& directive : lines.before(statement.first_line()) | std::views::reverse) {
    const bool isOwn = directive.role == Role::Hint || directive.role == Role::ParallelDo;
    if (directive.role == Role::Binding || (isOwn && !isAdjacent)) range.clear_first();
    if (isOwn && range.first() != 0) range.set_first(directive.first);
    if (directive.role == Role::Other || directive.role == Role::LoopEnd) break;
    isAdjacent = isAdjacent && isOwn;
  }
  isAdjacent = true;
  for (const Directive& directive : lines.after(statement.last_line())) {
    if (directive.role == Role::LoopEnd && range.last() != 0)
      range.set_last(isAdjacent ? directive.last : 0);
    if (directive.role != Role::Preprocessor) break;
    isAdjacent = false;
  }
  return range;
}

Draft::Draft(const Program& program, const Macros& macros, int procedure, Statements run) {
  const Tree& tree = program.tree;
  const Translator translator(program, procedure, run);

  const Statement& first = tree.statements(run.front());
  const int lastLine = tree.statements(run.back()).last_line();
  const MacroPins pins = pinsOf(program, macros, translator, first.first_line(), lastLine);
  const Signature signature(tree, translator, Liveness(program, procedure, run));
  const Reference reference = referenceFor(tree, translator, signature, run);

  passage.set_procedure(tree.procedures(procedure).name());
  passage.mutable_lines()->set_first(linesAround(program, first, INT_MAX).first());
  passage.mutable_lines()->set_last(lastLine);
  passage.mutable_macro_tests()->Add(pins.forPreprocessor.begin(), pins.forPreprocessor.end());
  const Dialect& dialect = program.dialect;
  passage.add_conditions(fmt::format(
      "storage_size(1) == {} .and. storage_size(1.0) == {} .and. storage_size(1d0) == {}",
      8 * dialect.integerKind, 8 * dialect.realKind, 8 * dialect.doubleKind));
  for (const auto* conditions : {&translator.conditions(), &pins.forFortran})
    passage.mutable_conditions()->Add(conditions->begin(), conditions->end());
  stores = translator.storeCount();
  passage.set_needs_speed(translator.assumesSpeed());
  addCalleesOf(tree, translator.root(), callees);
  for (const int number : callees) {
    const tree::Procedure& callee = tree.procedures(number);
    v1::FortranPassage::Witness& witness = *passage.add_witnesses();
    witness.set_name(callee.witness());
    witness.set_symbol(callee.symbol());
    witness.set_is_external(callee.is_external());
  }
  Inputs inputs(program, signature, passage);
  inputs.add(translator.variables());
  addShapes(signature, passage);
  Words types;
  for (const Variable& variable : translator.variables().all())
    addDeclarationsInC(tree, variable.type, types);
  passage.mutable_types()->Add(types.begin(), types.end());

  Words declared;
  Words addresses;
  std::string ending;
  const auto add = [&](const std::string& declaration, const std::string& argument,
                       const std::string& address) {
    declared.push_back(declaration);
    passage.add_arguments(argument);
    addresses.push_back(address);
  };
  for (const Variable* value : signature.values)
    add(value->declaration(tree), value->name, '&' + value->name);
  for (const Variable* result : signature.results) {
    add(fmt::format("{} *{}", spelledInC(tree, result->type), resultNameOf(*result)),
        '&' + result->name, resultNameOf(*result));
    ending += fmt::format(" *{} = {};", resultNameOf(*result), result->name);
  }
  for (const Variable* memory : signature.memories)
    add(memory->declaration(tree), memory->name, memory->name);
  parameters = declared.empty() ? "void" : fmt::to_string(fmt::join(declared, ", "));
  for (const Variable* table : signature.tables) body += inputs.definitionOf(*table) + ' ';
  for (const Variable* local : signature.locals) body += local->declaration(tree) + "; ";
  body = fmt::format("{{ {}{}{} }}", body, translator.code(), ending);
  passage.set_reference(reference.text);
  passage.set_reference_entry(reference.entry);
  passage.set_reference_call(fmt::format("void {0}({1}); {0}({2});", reference.entry,
                                         fmt::join(Words(addresses.size(), "void *"), ", "),
                                         fmt::join(addresses, ", ")));

  const std::function<void(Statements, int)> describe = [&](Statements block, int lastLineOfOuter) {
    for (const int number : block) {
      const Statement& statement = tree.statements(number);
      if (!translator.written().contains(number)) continue;
      statements.push_back(number);
      v1::FortranPassage::Statement& made = *passage.add_statements();
      *made.mutable_lines() = linesAround(program, statement, lastLineOfOuter);
      made.mutable_lines_in_reference()->set_first(reference.lines.at(number).first);
      made.mutable_lines_in_reference()->set_last(reference.lines.at(number).second);
      made.mutable_written()->Add(translator.written().at(number).begin(),
                                  translator.written().at(number).end());
      made.set_escapes(escapes(tree, number));
      for (const tree::Block& inner : statement.blocks())
        describe(statementsOf(inner), statement.last_line());
    }
  };
  int lastLineOfOuter = INT_MAX;
  forEach(tree, statementsOf(tree.procedures(procedure).body()), [&](const Statement& outer) {
    for (const tree::Block& block : outer.blocks()) {
      if (contains(block.statements(), run.front())) lastLineOfOuter = outer.last_line();
    }
  });
  describe(run, lastLineOfOuter);
}

v1::FortranPassage Draft::addTo(std::string& text, const std::string& name) const {
  v1::FortranPassage placed = passage;
  placed.set_name(name);
  placed.set_head(fmt::format("static void {}({})", name, parameters));
  text += fmt::format("#line {}\n{} ", passage.lines().first(), placed.head());
  const int begin = static_cast<int>(text.size());
  placed.set_body_begin(begin);
  placed.set_body_end(begin + static_cast<int>(body.size()) - 1);
  for (int k = 0; k < placed.statements_size(); ++k) {
    const std::string opening = fmt::format("/*<{}*/", statements[k]);
    const size_t from = body.find_first_not_of(" \n", body.find(opening) + opening.size());
    placed.mutable_statements(k)->set_begin(begin + static_cast<int>(from));
    placed.mutable_statements(k)->set_end(
        begin + static_cast<int>(body.find(fmt::format("/*>{}*/", statements[k]), from)));
  }
  text += body + '\n';
  return placed;
}

}  // namespace tunectl::fortran
