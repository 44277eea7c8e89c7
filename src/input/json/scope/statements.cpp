#include "input/json/scope/statements.h"

#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/diag/rules/input.h"

namespace causalcheck::gpu::scope {
namespace {

struct OpForm {
  Op op;
  std::vector<std::string_view> required;
  std::vector<std::string_view> optional;
};

const std::vector<json::Word<OpForm>>& opForms() {
  static const std::vector<json::Word<OpForm>> forms{
      {"read", {Op::Read, {"buffer", "bytes"}, {"offset", "volatile"}}},
      {"write", {Op::Write, {"buffer", "bytes"}, {"offset", "volatile", "same_value"}}},
      {"atomic", {Op::Atomic, {"buffer", "bytes"}, {"offset"}}},
      {"sync", {Op::Sync, {}, {"barrier", "count", "aligned"}}},
      {"arrive", {Op::Arrive, {"count"}, {"barrier", "aligned"}}},
      {"collective", {Op::Collective, {}, {"group", "orders_memory"}}},
      {"warp_sync", {Op::WarpSync, {}, {"mask"}}},
      {"cluster_arrive", {Op::ClusterArrive, {}, {"orders_memory"}}},
      {"cluster_wait", {Op::ClusterWait}},
      {"mbarrier_init", {Op::MbarrierInit, {"mbarrier", "count"}, {"index"}}},
      {"mbarrier_invalidate", {Op::MbarrierInvalidate, {"mbarrier"}, {"index"}}},
      {"mbarrier_arrive",
       {Op::MbarrierArrive, {"mbarrier"}, {"index", "cta", "count", "bytes", "orders_memory"}}},
      {"mbarrier_expect", {Op::MbarrierExpect, {"mbarrier", "bytes"}, {"index", "cta"}}},
      {"mbarrier_complete", {Op::MbarrierComplete, {"mbarrier", "bytes"}, {"index", "cta"}}},
      {"mbarrier_wait", {Op::MbarrierWait, {"mbarrier", "parity"}, {"index"}}},
      {"copy", {Op::Copy, {"buffer", "bytes"}, {"offset"}}},
      {"copy_commit", {Op::CopyCommit}},
      {"copy_wait", {Op::CopyWait, {}, {"pending"}}},
      {"copy_arrive", {Op::CopyArrive, {"mbarrier"}, {"index"}}},
      {"bulk_copy", {Op::BulkCopy, {"buffer", "bytes", "mbarrier"}, {"offset", "index", "cta"}}},
      {"bulk_store", {Op::BulkStore, {"buffer", "bytes"}, {"offset"}}},
      {"bulk_commit", {Op::BulkCommit}},
      {"bulk_wait", {Op::BulkWait, {}, {"pending"}}},
      {"proxy_fence", {Op::ProxyFence}},
      {"nop", {Op::Nop}},
  };
  return forms;
}

constexpr auto kScopeWords = wordsFor<Group>(kScopeNames);

class StatementReader {
 public:
  StatementReader(VariableReader& variables, const MemoryNames& memory, SourceFile& file)
      : variables_(variables), memory_(memory), file_(file) {
    for (const auto& form : opForms()) formWords_.push_back({form.text, &form});
  }

  // The depth of the recursion is bounded by `json::Document::kMaxDepth`.
  void readBlock(json::Children<json::Value> block, std::optional<std::uint32_t> parent,
                 Group scope) {
    for (const json::Value value : block) {
      const std::uint32_t number = count();
      statements_.push_back(
          {.span = value.span(), .parent = parent, .scope = scope, .group = scope});
      readStatement(value, number);
      Statement& statement = statements_[number];
      statement.end = count();
      if (statement.op != Op::If) statement.elseBegin = statement.end;
      if (const auto id = value.find("id")) {
        ids_.declare(*id);
        statement.id = id->string();
      } else {
        statement.id = file_.keep(fmt::format("{}#{}", statement.word, number + 1));
      }
    }
  }

  std::vector<Statement> take() { return std::move(statements_); }

 private:
  std::uint32_t count() const { return static_cast<std::uint32_t>(statements_.size()); }

  void readStatement(json::Value value, std::uint32_t number) {
    Statement& statement = statements_[number];
    const Group scope = statement.scope;
    const auto open = [&](Op op, std::string_view word) {
      statement.op = op;
      statement.word = word;
      return *value.find(word);
    };
    if (const auto op = value.find("op")) {
      if (const auto form = op->word(formWords_)) readOperation(value, **form, statement);
    } else if (value.find("if")) {
      const json::Object object = value.object({"id", "if", "then", "else"});
      statement.condition = variables_.condition(open(Op::If, "if"));
      readBlock(object.items("then"), number, scope);
      statements_[number].elseBegin = count();
      readBlock(object.items("else"), number, scope);
    } else if (value.find("scope")) {
      const json::Object object = value.object({"id", "scope", "body"});
      statement.group = open(Op::Scope, "scope").word(kScopeWords).value_or(scope);
      readBlock(object.items("body"), number, statement.group);
    } else if (value.find("loop")) {
      const json::Object object = value.object({"id", "loop", "counter", "body"});
      statement.trips = open(Op::Loop, "loop").integer<std::int64_t>(0);
      variables_.enterLoop(object.optional("counter"), number);
      readBlock(object.items("body"), number, scope);
      variables_.leaveLoop();
    } else if (value.isObject()) {
      value.fail(kInputMissingKey,
                 "a statement needs one of the keys `op`, `if`, `scope` and `loop`");
    } else {
      value.failExpecting("a statement");
    }
  }

  void readOperation(json::Value value, const json::Word<OpForm>& form, Statement& statement) {
    statement.op = form.value.op;
    statement.word = form.text;
    statement.ordersMemory = statement.op != Op::Collective;
    keys_.assign({"id", "op"});
    keys_.insert(keys_.end(), form.value.required.begin(), form.value.required.end());
    keys_.insert(keys_.end(), form.value.optional.begin(), form.value.optional.end());
    const json::Object object = value.object(keys_);
    for (const std::string_view key : form.value.required) {
      readOperand(key, object.required(key), statement);
    }
    for (const std::string_view key : form.value.optional) {
      if (const auto operand = object.optional(key)) readOperand(key, *operand, statement);
    }
  }

  void readOperand(std::string_view key, json::Value value, Statement& statement) const {
    if (value.isMissing()) return;
    if (key == "buffer") {
      if (const auto buffer = memory_.buffers.resolve(value)) statement.buffer = buffer->index();
    } else if (key == "bytes") {
      statement.bytes = value.integer<std::uint32_t>(1);
    } else if (key == "offset") {
      statement.offset = variables_.expression(value);
    } else if (key == "mbarrier") {
      const auto mbarrier = memory_.mbarriers.resolve(value);
      if (mbarrier) statement.mbarrier = memory_.firstMbarrier + mbarrier->index();
    } else if (key == "barrier" || key == "index") {
      statement.index = variables_.expression(value);
    } else if (key == "parity") {
      statement.parity = variables_.expression(value);
    } else if (key == "cta") {
      statement.cta = variables_.expression(value);
    } else if (key == "count" || key == "pending") {
      statement.count = value.integer<std::uint32_t>();
    } else if (key == "mask") {
      statement.mask = value.integer<LaneMask>();
    } else if (key == "group") {
      statement.group = value.word(kScopeWords).value_or(statement.scope);
    } else if (key == "aligned") {
      statement.aligned = value.boolean();
    } else if (key == "volatile") {
      statement.isVolatile = value.boolean();
    } else if (key == "same_value") {
      statement.sameValue = value.boolean();
    } else {
      statement.ordersMemory = value.boolean();
    }
  }

  VariableReader& variables_;
  const MemoryNames& memory_;
  SourceFile& file_;
  json::Names<Id<struct StatementTag>> ids_{"statement"};
  std::vector<json::Word<const json::Word<OpForm>*>> formWords_;
  std::vector<std::string_view> keys_;
  std::vector<Statement> statements_;
};

}  // namespace

std::vector<Statement> readStatements(json::Value body, VariableReader& variables,
                                      const MemoryNames& memory, SourceFile& file) {
  StatementReader reader(variables, memory, file);
  reader.readBlock(body.items(), std::nullopt, Group::Thread);
  return reader.take();
}

}  // namespace causalcheck::gpu::scope
