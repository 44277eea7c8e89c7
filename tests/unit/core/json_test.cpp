#include <nlohmann/json.hpp>

#include <array>
#include <functional>
#include <random>

#include "causalcheck/input/json/names.h"
#include "causalcheck/report/json_writer.h"
#include "causalcheck/support/id.h"
#include "support/test.h"

namespace causalcheck::test {
namespace {

/// Each error as "line:column rule pointer: message | help".
std::vector<std::string> errorsOf(const std::string& text,
                                  const std::function<void(json::Value)>& read = {}) {
  Sources sources;
  SourceFile& file = sources.add("test.json", text);
  std::vector<std::string> errors;
  try {
    json::Document document(file);
    if (read) read(document.root());
    document.finish();
  } catch (const InputError& error) {
    for (const Finding& finding : error.findings()) {
      const LineColumn at = file.lineColumn(file.offsetOf(finding.span.begin));
      errors.push_back(std::to_string(at.line) + ":" + std::to_string(at.column) + " " +
                       std::string(finding.rule->id) + " " + finding.pointer + ": " +
                       finding.message + (finding.help.empty() ? "" : " | " + finding.help));
    }
  }
  return errors;
}

template <class T>
std::optional<T> integerFrom(const std::string& text) {
  T number = 0;
  const bool isRead = errorsOf(text, [&](json::Value root) { number = root.integer<T>(); }).empty();
  return isRead ? std::optional(number) : std::nullopt;
}

nlohmann::json randomJson(std::mt19937& random, int depth) {
  const std::array<std::string, 5> strings{"", "a", "q\"\\\n]}", "\xC3\xA9/~", ",:"};
  switch (random() % (depth == 0 ? 5 : 9)) {
    case 0: return nullptr;
    case 1: return random() % 2 == 0;
    case 2: return static_cast<std::int64_t>(random()) - 100000;
    case 3:
    case 4: return strings[random() % strings.size()];
    default: break;
  }
  nlohmann::json value = random() % 2 == 0 ? nlohmann::json::array() : nlohmann::json::object();
  for (auto count = random() % 4; count > 0; --count) {
    if (value.is_array()) {
      value.push_back(randomJson(random, depth - 1));
    } else {
      value[strings[random() % strings.size()]] = randomJson(random, depth - 1);
    }
  }
  return value;
}

/// Writes `value` again, checking on the way that each span holds exactly its value.
void rewrite(json::Value value, const nlohmann::json& expected, report::JsonWriter& writer) {
  REQUIRE(nlohmann::json::parse(value.raw()) == expected);
  if (value.isArray()) {
    writer.beginArray();
    std::size_t index = 0;
    for (const json::Value item : value.items()) rewrite(item, expected.at(index++), writer);
    writer.end();
  } else if (value.isObject()) {
    writer.beginObject();
    for (const auto [key, item] : value.members()) {
      rewrite(item, expected.at(std::string(key.string())), writer.key(key.string()));
    }
    writer.end();
  } else if (value.isString()) {
    writer.value(value.string());
  } else if (value.isNumber()) {
    writer.value(value.integer<std::int64_t>());
  } else {
    writer.value(value.isNull() ? std::nullopt : std::optional(value.boolean()));
  }
}

TEST_CASE("the index and the writer agree with a DOM on random documents") {
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const nlohmann::json expected = randomJson(random, 4);
    Sources sources;
    json::Document document(sources.add("random.json", expected.dump(round % 3 - 1)));
    std::string written;
    report::JsonWriter writer(written);
    rewrite(document.root(), expected, writer);
    REQUIRE(nlohmann::json::parse(written) == expected);
  }
}

TEST_CASE("numbers are never rounded or wrapped") {
  for (const char* four : {"4", "4.0", "0.4e1", "400E-2", "\"4\"", "\"0x4\""}) {
    CHECK(integerFrom<std::uint32_t>(four) == 4U);
  }
  for (const char* bad :
       {"1.5", "4294967296", "-1", "1e10", "4.0000000000000000001", "true", "\"\""}) {
    CAPTURE(bad);
    CHECK_FALSE(integerFrom<std::uint32_t>(bad));
  }
  CHECK(integerFrom<std::uint64_t>("18446744073709551615") == UINT64_MAX);
  CHECK(integerFrom<std::uint64_t>("9007199254740993.0") == 9007199254740993U);
  CHECK_FALSE(integerFrom<std::uint64_t>("18446744073709551616"));
  CHECK(integerFrom<std::int64_t>("-9223372036854775808") == INT64_MIN);
  CHECK_FALSE(integerFrom<std::int64_t>("9223372036854775808"));
  CHECK(integerFrom<std::uint32_t>("-0.0") == 0U);
}

TEST_CASE("one run reports several errors, each with its place, pointer and hint") {
  const auto read = [](json::Value root) {
    json::Names<Id<struct QueueTag>> queues("queue");
    const json::Object top = root.object({"queues", "a/b"});
    for (const json::Value queue : top.items("queues")) queues.declare(queue);
    for (const json::Value item : top.items("a/b")) {
      queues.resolve(item.object({"queue"}).required("queue"));
    }
  };
  const std::string text =
      "\xEF\xBB\xBF{\"x-\xC3\xA9\": 1, \"queues\": [\"copy\", \"copy\"],\r\n"
      " \"a/b\": [{\"queue\": \"cpoy\"}, {\"qeue\": 1}, 7], \"x-\xC3\xA9\": 2}";
  CHECK(errorsOf(text, read) ==
        std::vector<std::string>{
            "1:31 input-duplicate-id /queues/1: queue `copy` is declared twice",
            "2:20 input-unknown-id /a~1b/0/queue: there is no queue `cpoy` | Did you mean `copy`?",
            "2:29 input-missing-key /a~1b/1: the key `queue` is missing",
            "2:30 input-unknown-key /a~1b/1/qeue: unknown key `qeue` | Did you mean `queue`?",
            "2:42 input-bad-value /a~1b/2: expected an object, found `7`",
            "2:46 input-duplicate-key /x-\xC3\xA9: the key `x-\xC3\xA9` appears twice"});
}

TEST_CASE("a duplicate key is found in a large object and behind an escape") {
  std::string text = "{";
  for (int key = 0; key < 40; ++key) text += "\"k" + std::to_string(key) + "\": 0, ";
  CHECK(errorsOf(text + "\"k40\": 0}").empty());
  CHECK(errorsOf(text + "\"\\u006b7\": 0}").size() == 1);
}

TEST_CASE("syntax errors name their cause and place") {
  const auto [text, expected] = GENERATE(table<std::string, std::string>({
      {"{\"a\": [1, 2\n", "1:12 input-syntax : the file ends in the middle"},
      {"{\"a\": \"cut", "1:11 input-syntax : the file ends in the middle"},
      {"{\n  // note\n}", "2:3 input-syntax : JSON does not allow comments"},
      {"[1, 2, ]", "1:6 input-syntax : JSON does not allow a comma before `]`"},
      {"{'a': 1}", "1:2 input-syntax : JSON strings take double quotes"},
      {"[1, NaN]", "1:5 input-syntax : JSON has no `NaN`"},
      {"[-Infinity]", "1:2 input-syntax : JSON has no `-Infinity`"},
      {"```json\n{}\n```", "1:1 input-syntax : this is Markdown"},
      {"[1,\r2,\r]", "2:2 input-syntax : JSON does not allow a comma"},
      {"[1 22]", "1:4 input-syntax : invalid JSON: unexpected number"},
      {"[\"a\xFF\"]", "1:4 input-syntax : invalid JSON: invalid string: ill-formed UTF-8"},
      {"{} {}", "1:4 input-syntax : invalid JSON"},
      {std::string("{}\0x", 4), "1:3 input-syntax : invalid JSON: stray character"},
      {std::string(100000, '['), "1:513 input-limit : JSON is nested more than 512"},
  }));
  const std::vector<std::string> errors = errorsOf(text);
  REQUIRE(errors.size() == 1);
  CHECK(errors.front().substr(0, expected.size()) == expected);
}

TEST_CASE("a flood of errors is cut short") {
  const auto read = [](json::Value root) {
    for (const json::Value item : root.items()) item.string();
  };
  CHECK(errorsOf(nlohmann::json(std::vector<int>(5000)).dump(), read).size() ==
        json::Document::kMaxErrors);
}

}  // namespace
}  // namespace causalcheck::test
