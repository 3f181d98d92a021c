#include "jit/code/linker.h"

#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include "jit/runtime/hooks.h"
#include "jit/runtime/libraries.h"

namespace tunectl::jit {
namespace {

namespace orc = llvm::orc;

[[noreturn]] void failToLink(llvm::Error error) {
  failChild(v1::OUTCOME_COMPILE_ERROR, "does not link: " + llvm::toString(std::move(error)));
}

/// Supplies what an object does not define: its globals, then the hooks, then the libraries.
class Imports : public orc::DefinitionGenerator {
 public:
  explicit Imports(std::map<std::string, void*> globals) : known_(std::move(globals)) {
    known_.insert(hookSymbols().begin(), hookSymbols().end());
  }

  llvm::Error tryToGenerate(orc::LookupState& /*state*/, orc::LookupKind /*kind*/,
                            orc::JITDylib& library, orc::JITDylibLookupFlags /*flags*/,
                            const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [symbol, flags] : wanted) {
      const std::string name = (*symbol).str();
      if (void* address = known_.contains(name) ? known_[name] : findInLibraries(name)) {
        found[symbol] = {orc::ExecutorAddr::fromPtr(address), llvm::JITSymbolFlags::Exported};
      }
    }
    if (found.empty()) return llvm::Error::success();
    return library.define(orc::absoluteSymbols(std::move(found)));
  }

 private:
  std::map<std::string, void*> known_;
};

}  // namespace

struct Program::Session {
  orc::ExecutionSession execution{llvm::cantFail(orc::SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer layer{execution};
  orc::JITDylib& library = execution.createBareJITDylib("kernel");
};

Program::Program(const Object& object, const std::map<std::string, void*>& globals)
    : session_(new Session) {
  session_->execution.setErrorReporter(failToLink);
  session_->library.addGenerator(std::make_unique<Imports>(globals));
  for (const std::string* code : {&object.code, &object.host}) {
    if (code->empty()) continue;
    if (auto error =
            session_->layer.add(session_->library, llvm::MemoryBuffer::getMemBufferCopy(*code)))
      failToLink(std::move(error));
  }
  entry_ = reinterpret_cast<Entry>(find(object.entry));
  if (entry_ == nullptr) failChild(v1::OUTCOME_COMPILE_ERROR, "does not link: it has no entry");
}

void* Program::find(const std::string& name) const {
  auto symbol = session_->execution.lookup(
      orc::makeJITDylibSearchOrder(&session_->library, orc::JITDylibLookupFlags::MatchAllSymbols),
      session_->execution.intern(name));
  if (symbol) return symbol->getAddress().toPtr<void*>();
  llvm::consumeError(symbol.takeError());
  return nullptr;
}

}  // namespace tunectl::jit
