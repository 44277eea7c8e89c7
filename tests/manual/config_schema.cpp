#include "causalcheck/driver/run.h"
#include "causalcheck/report/json_writer.h"
#include "causalcheck/support/split.h"
#include "manual/pages.h"

namespace causalcheck::manual {
namespace {

using driver::Option;
using report::JsonWriter;

void writeOptionSchema(JsonWriter& json, const Option& option) {
  json.key(option.name).beginObject(JsonWriter::Flow::Inline).member("description", option.help);
  if (!option.choices.empty()) {
    json.key("enum").array(split(option.choices, "|"));
  } else if (option.takes == Option::Takes::Nothing) {
    json.member("type", "boolean");
  } else if (option.takes == Option::Takes::Path) {
    json.member("type", "string");
  } else if (option.takes == Option::Takes::RepeatedText) {
    const bool hasNames = option.placeholder.find('=') != std::string_view::npos;
    json.key("type").raw(hasNames ? R"(["string", "array", "object"])" : R"(["string", "array"])");
    json.key("items").raw(R"({"type": "string"})");
    if (hasNames) json.key("additionalProperties").raw(R"({"type": ["integer", "string"]})");
  } else {
    json.key("type").raw(R"(["integer", "string"])");
  }
  json.end();
}

/// Leaves the object and its `properties` open.
void beginFixedKeys(JsonWriter& json) {
  json.member("type", "object").member("additionalProperties", false);
  json.key("patternProperties")
      .raw(R"x({"^(x-|\\$schema$)": {}})x")
      .key("properties")
      .beginObject();
}

void writeSettings(JsonWriter& json) {
  for (const Option* option : driver::fileOptions()) writeOptionSchema(json, *option);
  json.key("suppress").raw(R"({"type": "array", "items": {"$ref": "#/definitions/suppression"}})");
}

}  // namespace

std::string configSchema() {
  constexpr std::string_view kPatterns = R"({"$ref": "#/definitions/patterns"})";
  std::string text;
  JsonWriter json(text);
  json.beginObject().member("$schema", "http://json-schema.org/draft-07/schema#");
  json.member("title", "causalcheck configuration");
  json.member("description", "A .causalcheck.json file. Paths are relative to its directory.");
  beginFixedKeys(json);
  json.key("version").raw(R"({"const": 1})").key("exclude").raw(kPatterns);
  json.key("files").raw(R"({"type": "array", "items": {"$ref": "#/definitions/files"}})");
  writeSettings(json);
  json.end().key("definitions").beginObject();

  json.key("patterns")
      .beginObject()
      .member("description", "Patterns as in .gitignore, without `!`.");
  json.key("type").raw(R"(["string", "array"])").key("items").raw(R"({"type": "string"})").end();

  json.key("files").beginObject().member("description", "Settings for the files that match.");
  json.key("required").raw(R"(["match"])");
  beginFixedKeys(json);
  json.key("match").raw(kPatterns);
  writeSettings(json);
  json.end().end();

  json.key("suppression").beginObject().key("required").raw(R"(["rule", "reason"])");
  beginFixedKeys(json);
  json.key("rule").raw(R"({"type": "string"})");
  json.key("subject").raw(R"({"description": "One of the finding's subjects.", "type": "string"})");
  json.key("reason").raw(R"({"type": "string", "minLength": 1})");
  json.end().end().end().end();
  return text;
}

}  // namespace causalcheck::manual
