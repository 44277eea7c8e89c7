#include "causalcheck/input/json/document.h"

#include <fmt/format.h>

#include <algorithm>

#include "causalcheck/diag/rules/input.h"

namespace causalcheck::json {
namespace {

void appendPointerStep(std::string& pointer, std::string_view key) {
  pointer += '/';
  for (const char byte : key) {
    if (byte == '~' || byte == '/') {
      pointer += byte == '~' ? "~0" : "~1";
    } else {
      pointer += byte;
    }
  }
}

}  // namespace

Object Document::design(std::string_view kind, std::initializer_list<std::string_view> keys) {
  std::vector<std::string_view> allowed{"kind", "version", "name"};
  allowed.insert(allowed.end(), keys);
  const Value version = root().require("version");
  if (!version.isMissing() && version.integer<std::uint32_t>(1) > 1) {
    version.fail(kInputBadValue,
                 fmt::format("version {} is not known; the newest is 1", version.raw()),
                 "Upgrade causalcheck to read this file.");
    // The keys of a later version would only add noise.
    finish();
  }
  const Object top = root().object(allowed);
  top.required("kind").word(std::array{Word<bool>{kind, true}});
  top.string("name", {});
  return top;
}

void Document::finish() {
  if (errors_.empty()) return;
  std::ranges::stable_sort(errors_, {}, [](const Finding& error) { return error.span.begin; });
  if (errors_.size() == kMaxErrors) {
    errors_.back().notes.push_back({{}, fmt::format("only {} errors are shown", kMaxErrors)});
  }
  throw InputError(std::move(errors_));
}

void Document::record(std::uint32_t at, Finding finding) {
  finding.span = Value(this, at).span();
  // A loader may read one value twice.
  const auto repeats = [&finding](const Finding& error) {
    return error.span == finding.span && error.message == finding.message;
  };
  if (std::ranges::any_of(errors_, repeats)) return;
  finding.pointer = pointerTo(at);
  finding.subjects = {finding.pointer};
  errors_.push_back(std::move(finding));
}

std::size_t Document::endOffset(std::uint32_t index) {
  // Closing brackets have no tokens: find the last scalar inside, then pass one bracket a level.
  Value last(this, index);
  std::size_t brackets = 0;
  while (last.isArray() || last.isObject()) {
    ++brackets;
    const std::uint32_t stop = token(last.token_).extent;
    if (stop == last.token_ + 1) break;
    last.token_ += 1;
    while (last.next().token_ != stop) last = last.next();
  }
  const Token inner = token(last.token_);
  const bool isEmpty = last.isArray() || last.isObject();
  std::size_t end = inner.offset + (isEmpty ? 1 : inner.extent & ~kEscapedBit);
  for (; brackets > 0; ++end) {
    if (text_[end] == ']' || text_[end] == '}') --brackets;
  }
  return end;
}

std::string Document::pointerTo(std::uint32_t target) {
  std::string pointer;
  for (Value at = root(); at.token_ < target;) {
    const bool inObject = at.isObject();
    std::size_t position = 0;
    for (Value child(this, at.token_ + 1);; child = at.next(), ++position) {
      at = inObject ? child.next() : child;
      if (target >= at.next().token_) continue;
      appendPointerStep(pointer, inObject ? std::string(child.string()) : std::to_string(position));
      break;
    }
  }
  return pointer;
}

Children<Value> Object::items(std::string_view key) const {
  const std::optional<Value> list = optional(key);
  return list ? list->items() : Children<Value>(value_, value_);
}

Children<Member> Object::members(std::string_view key) const {
  const std::optional<Value> map = optional(key);
  return map ? map->members() : Children<Member>(value_, value_);
}

bool Object::flag(std::string_view key, bool absent) const {
  const std::optional<Value> given = optional(key);
  return given ? given->boolean() : absent;
}

std::string_view Object::string(std::string_view key, std::string_view absent) const {
  const std::optional<Value> given = optional(key);
  return given ? given->string() : absent;
}

}  // namespace causalcheck::json
