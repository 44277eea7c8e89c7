#pragma once

#include <optional>
#include <vector>

#include "causalcheck/input/json/document.h"
#include "causalcheck/input/json/names.h"
#include "causalcheck/model/cfg.h"
#include "causalcheck/support/name_index.h"

namespace causalcheck::cfg {

using BlockNames = json::Names<Id<struct BlockTag>>;

/// Fills in the blocks, named by number, and the entry. Returns the edges.
std::vector<graph::Edge> loadCsr(json::Value csr, std::optional<json::Value> entry,
                                 json::Document& document, Function& function);

/// Reads what the blocks of one function do.
class CodeLoader {
 public:
  CodeLoader(const BlockNames& blocks, Function& function)
      : blocks_(&blocks), function_(&function) {}

  void load(Node block, const json::Object& object);

 private:
  ValueId valueNamed(json::Value name);
  std::vector<Use> loadUses(json::Children<json::Value> names);
  Phi loadPhi(json::Value value);
  Definition loadDefinition(json::Value value);
  Branch loadBranch(json::Value value);

  const BlockNames* blocks_;
  Function* function_;
  NameIndex values_;
};

}  // namespace causalcheck::cfg
