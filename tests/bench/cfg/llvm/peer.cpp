#include "cfg/llvm/peer.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SourceMgr.h>

#include <memory>
#include <stdexcept>

#include "support/measure.h"

namespace causalcheck::bench {
namespace {

struct Parsed {
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module;
};

std::vector<graph::Node> dominatorsOf(llvm::Function& function) {
  const llvm::DominatorTree tree(function);
  std::vector<graph::Node> idom;
  for (const llvm::BasicBlock& block : function) {
    const llvm::DomTreeNode* parent = tree.getNode(&block)->getIDom();
    const llvm::StringRef name = (parent == nullptr ? &block : parent->getBlock())->getName();
    idom.push_back(static_cast<graph::Node>(std::stoul(name.drop_front().str())));
  }
  return idom;
}

}  // namespace

LlvmPeer loadIntoLlvm(const std::string& assembly) {
  const auto parsed = std::make_shared<Parsed>();
  llvm::SMDiagnostic error;
  parsed->module = llvm::parseAssemblyString(assembly, error, parsed->context);
  if (!parsed->module) throw std::runtime_error(error.getMessage().str());
  LlvmPeer peer;
  peer.buildTrees = [parsed] {
    for (llvm::Function& function : *parsed->module) keep(llvm::DominatorTree(function));
  };
  for (llvm::Function& function : *parsed->module)
    peer.dominators.push_back(dominatorsOf(function));
  return peer;
}

}  // namespace causalcheck::bench
