#include "jit/code/isolate.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

#include <llvm/Demangle/Demangle.h>
#include "jit/runtime/hooks.h"
#include "jit/runtime/libraries.h"

namespace tunectl::jit {
namespace {

using Linkage = llvm::GlobalValue::LinkageTypes;

void shareGlobals(llvm::Module& module, const CompileOptions& options) {
  for (const std::string& name : options.sharedGlobals) {
    llvm::GlobalVariable* own = module.getGlobalVariable(name, options.sharesStatics);
    if (own == nullptr || own->isDeclaration()) continue;
    auto* shared = new llvm::GlobalVariable(module, own->getValueType(), own->isConstant(),
                                            Linkage::ExternalLinkage, nullptr);
    shared->setAlignment(own->getAlign());
    shared->takeName(own);
    own->replaceAllUsesWith(shared);
    if (own->getInitializer()->isNullValue() || own->getInitializer()->needsRelocation()) {
      own->eraseFromParent();
    } else {
      own->setName(llvm::Twine(kInitialPrefix) + name);
      own->setLinkage(Linkage::ExternalLinkage);
    }
  }
}

void dropUnreachable(llvm::Module& module, const std::string& entry) {
  // Constructors, destructors and whatever is marked as used belong to the program, not the kernel.
  for (llvm::GlobalVariable& global : llvm::make_early_inc_range(module.globals())) {
    if (global.hasAppendingLinkage()) global.eraseFromParent();
  }
  // The optimiser takes more liberties with what is internal, so the survivors are exported again.
  std::vector<std::string> exported;
  for (llvm::GlobalObject& object : module.global_objects()) object.setComdat(nullptr);
  for (llvm::GlobalValue& value : module.global_values()) {
    if (value.isDeclaration() || value.hasLocalLinkage() || value.getName().starts_with(entry) ||
        value.getName().starts_with(kInitialPrefix)) {
      continue;
    }
    // The C library's headers give bodies to functions that it also defines.
    if (value.hasAvailableExternallyLinkage() && findInLibraries(value.getName().str())) continue;
    // A template's or an inline function's copy is the file's own, as in a program.
    if (!value.hasLinkOnceODRLinkage()) exported.push_back(value.getName().str());
    value.setLinkage(Linkage::InternalLinkage);
  }
  llvm::ModuleAnalysisManager analyses;
  llvm::GlobalDCEPass().run(module, analyses);
  for (const std::string& name : exported) {
    if (auto* value = module.getNamedValue(name)) value->setLinkage(Linkage::ExternalLinkage);
  }
}

bool isMissing(const llvm::GlobalValue& value, const CompileOptions& options) {
  const std::string name = llvm::GlobalValue::dropLLVMManglingEscape(value.getName()).str();
  return value.isDeclaration() && !name.starts_with("llvm.") && !name.starts_with(kBridgePrefix) &&
         !hookSymbols().contains(name) && !options.sharedGlobals.contains(name) &&
         findInLibraries(name) == nullptr;
}

/// The definitions are weak, so that the optimiser knows no more of them than of the real ones.
void defineMissing(llvm::Module& module, const CompileOptions& options) {
  llvm::IRBuilder<> builder(module.getContext());
  for (llvm::GlobalVariable& global : module.globals()) {
    if (!isMissing(global, options)) continue;
    const bool isSized = global.getValueType()->isSized();
    if (isSized) global.setInitializer(llvm::Constant::getNullValue(global.getValueType()));
    global.setLinkage(isSized ? Linkage::WeakAnyLinkage : Linkage::ExternalWeakLinkage);
  }
  const llvm::FunctionCallee report =
      module.getOrInsertFunction(kUndefinedHook, builder.getVoidTy(), builder.getPtrTy());
  for (llvm::Function& function : module) {
    if (!isMissing(function, options)) continue;
    builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", &function));
    builder.CreateCall(report, {builder.CreateGlobalString(llvm::demangle(function.getName()))});
    builder.CreateUnreachable();
    function.setLinkage(Linkage::WeakAnyLinkage);
  }
}

bool needsAlignment(const llvm::Instruction& instruction) {
  constexpr uint64_t kMallocAlignment = 16;
  if (const auto* assumption = llvm::dyn_cast<llvm::AssumeInst>(&instruction)) {
    return assumption->getOperandBundle("align").has_value();
  }
  const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&instruction);
  return pointer != nullptr &&
         llvm::getLoadStoreAlignment(const_cast<llvm::Instruction*>(&instruction)) >
             kMallocAlignment &&
         llvm::isa<llvm::LoadInst>(llvm::getUnderlyingObject(pointer));
}

Traits traitsOf(const llvm::Module& module) {
  Traits traits;
  for (const llvm::Function& function : module) {
    const llvm::StringRef name = function.getName();
    traits.parallel |= name == "__kmpc_fork_call";
    traits.unordered |= name.starts_with("__kmpc_reduce") || name.starts_with("__kmpc_critical");
    traits.contracts |= name.starts_with("llvm.fma") || name.starts_with("llvm.fmuladd");
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      traits.unordered |= llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction);
      traits.needsAlignment |= needsAlignment(instruction);
    }
  }
  traits.unordered &= traits.parallel;
  return traits;
}

}  // namespace

Traits isolate(llvm::Module& module, const CompileOptions& options) {
  shareGlobals(module, options);
  dropUnreachable(module, options.entry);
  defineMissing(module, options);
  return traitsOf(module);
}

}  // namespace tunectl::jit
