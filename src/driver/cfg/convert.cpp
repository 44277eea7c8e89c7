#include "causalcheck/report/json_writer.h"
#include "driver/cfg/commands.h"

namespace causalcheck::driver {
namespace {

using report::JsonWriter;

class FunctionWriter {
 public:
  FunctionWriter(const cfg::Function& function, JsonWriter& json)
      : function_(function), json_(json) {}

  void writeMembers() {
    json_.member("name", function_.name).member("entry", function_.nameOf(function_.entry));
    json_.key("blocks").beginArray();
    auto code = function_.code.begin();
    for (cfg::Node block = 0; block < function_.blocks.size(); ++block) {
      json_.beginObject(JsonWriter::Flow::Inline).member("id", function_.nameOf(block));
      json_.key("succs").beginArray();
      for (const cfg::Node next : function_.graph.successors(block)) {
        json_.value(function_.nameOf(next));
      }
      json_.end();
      if (code != function_.code.end() && code->block == block) writeCode(*code++);
      json_.end();
    }
    json_.end();
    writeList("idom", function_.claims);
  }

 private:
  template <class T>
  void writeArray(std::string_view key, const std::vector<T>& items) {
    json_.key(key).beginArray(JsonWriter::Flow::Inline);
    for (const T& item : items) write(item);
    json_.end();
  }

  template <class T>
  void writeList(std::string_view key, const std::vector<T>& items) {
    if (!items.empty()) writeArray(key, items);
  }

  void writeCode(const cfg::Code& code) {
    writeList("phis", code.phis);
    writeList("defs", code.definitions);
    writeList("uses", code.uses);
    writeList("barriers", code.barriers);
    if (!code.branch.isDescribed()) return;
    json_.key("branch").beginObject();
    if (code.branch.conditions) writeArray("uses", *code.branch.conditions);
    if (code.branch.threadDependent) json_.member("thread_dependent", true);
    json_.end();
  }

  void write(const cfg::Use& use) { json_.value(function_.values[use.value]); }
  void write(const cfg::Barrier& barrier) { json_.value(barrier.name); }
  void write(const cfg::Claim& claim) { json_.value(claim.dominator); }

  void write(const cfg::Phi& phi) {
    json_.beginObject().member("id", function_.values[phi.value]).key("inputs").beginObject();
    for (const cfg::PhiInput& input : phi.inputs) {
      if (input.value) {
        json_.member(function_.nameOf(input.from), function_.values[*input.value]);
      } else {
        json_.member(function_.nameOf(input.from), input.constant);
      }
    }
    json_.end().end();
  }

  void write(const cfg::Definition& definition) {
    const std::string_view name = function_.values[definition.value];
    if (!definition.operands && !definition.threadDependent) {
      json_.value(name);
      return;
    }
    json_.beginObject().member("id", name);
    if (definition.operands) writeArray("uses", *definition.operands);
    if (definition.threadDependent) json_.member("thread_dependent", true);
    json_.end();
  }

  const cfg::Function& function_;
  JsonWriter& json_;
};

}  // namespace

std::string writeCfgJson(const std::vector<cfg::Function>& functions) {
  std::string out;
  JsonWriter json(out);
  json.beginObject().member("kind", "cfg").member("version", 1);
  if (functions.size() == 1) {
    FunctionWriter(functions.front(), json).writeMembers();
  } else {
    json.key("functions").beginArray();
    for (const cfg::Function& function : functions) {
      FunctionWriter(function, json.beginObject()).writeMembers();
      json.end();
    }
    json.end();
  }
  json.end();
  return out;
}

}  // namespace causalcheck::driver
