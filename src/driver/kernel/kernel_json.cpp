#include <algorithm>

#include "causalcheck/report/json_writer.h"
#include "driver/kernel/views.h"

namespace causalcheck::driver {
namespace {

using namespace causalcheck::kernel;
using report::JsonWriter;

void writeIds(JsonWriter& json, const Kernel& kernel, std::span<const OpId> ops) {
  json.beginArray(JsonWriter::Flow::Inline);
  for (const OpId op : ops) json.value(kernel.details[op].name);
  json.end();
}

void writeOp(JsonWriter& json, const Kernel& kernel, OpId id) {
  const Op& op = kernel.ops[id];
  const OpDetails& details = kernel.details[id];
  json.beginObject(JsonWriter::Flow::Inline).member("id", details.name);
  json.member("op", nameOf(op.kind));
  if (op.form != Form::Plain) json.member(formKey(op.kind), nameOf(op.form));
  if (op.kind == OpKind::Range) json.member("axis", details.axis);
  if (op.kind == OpKind::Const) json.key("value").raw(details.value);
  if (op.operandCount > 0) writeIds(json.key("args"), kernel, kernel.operandsOf(id));
  if (op.type) json.member("type", nameOf(*op.type));
  if (op.canTrap) json.member("can_trap", true);
  json.end();
}

void writeGroups(JsonWriter& json, const Kernel& kernel, TargetGroup::Kind kind,
                 std::string_view key) {
  if (std::ranges::find(kernel.groups, kind, &TargetGroup::kind) == kernel.groups.end()) return;
  json.key(key).beginArray();
  for (const TargetGroup& group : kernel.groups) {
    if (group.kind == kind) writeIds(json, kernel, group.members);
  }
  json.end();
}

}  // namespace

std::string kernelJson(const Kernel& kernel, const Order* order) {
  std::string out;
  JsonWriter json(out);
  json.beginObject().member("kind", std::string_view("kernel")).member("version", 1);
  if (!kernel.name.empty()) json.member("name", kernel.name);
  json.key("ops").beginArray();
  for (const OpId op : kernel.ops.ids()) writeOp(json, kernel, op);
  json.end();
  writeGroups(json, kernel, TargetGroup::Kind::MayAlias, "may_alias");
  writeGroups(json, kernel, TargetGroup::Kind::OrderedFifos, "ordered_fifos");
  if (order != nullptr) {
    writeIds(json.key("schedule"), kernel, *order);
  } else if (kernel.proposal) {
    json.key("schedule").beginArray(JsonWriter::Flow::Inline);
    for (const Proposal::Entry& entry : kernel.proposal->entries) json.value(entry.name);
    json.end();
  }
  json.end();
  return out;
}

}  // namespace causalcheck::driver
