#include "input/ptx/line_table.h"

#include <string>

namespace causalcheck::ptx {
namespace {

bool startsOctalByte(std::string_view text) {
  return text.size() >= 3 && text.substr(0, 3).find_first_not_of("01234567") == std::string::npos;
}

std::string unquoted(std::string_view text) {
  std::string plain;
  for (text = text.substr(1, text.size() - 2); !text.empty(); text.remove_prefix(1)) {
    if (text[0] == '\\' && startsOctalByte(text.substr(1))) {
      plain += static_cast<char>((text[1] - '0') * 64 + (text[2] - '0') * 8 + text[3] - '0');
      text.remove_prefix(3);
      continue;
    }
    if (text.starts_with("\\\\") || text.starts_with("\\\"")) text.remove_prefix(1);
    plain += text[0];
  }
  return plain;
}

}  // namespace

void LineTable::readFile(Lexer& lexer) {
  const std::uint32_t number = lexer.count();
  if (lexer.next() != '"') lexer.failExpecting("a file name in quotes");
  std::string name = unquoted(lexer.takeString());
  // Clang may give the directory and the name apart.
  if (lexer.next() == '"') {
    const std::string last = unquoted(lexer.takeString());
    name = last.starts_with('/') || name.empty() ? last : name + "/" + last;
  }
  files_[number] = file_->keep(std::move(name));
  while (lexer.accept(',')) lexer.constant();
}

void LineTable::readLocation(Lexer& lexer) {
  const auto readPlace = [&] { return Place{lexer.count(), lexer.count(), lexer.count()}; };
  const Place place = readPlace();
  std::optional<std::uint32_t> caller;
  while (lexer.accept(',')) {
    if (lexer.name("`function_name` or `inlined_at`") == "inlined_at") {
      const Place call = readPlace();
      const auto known = latest_.find(call);
      caller = known != latest_.end() ? known->second : add(call, std::nullopt);
      continue;
    }
    lexer.accept('.');
    lexer.name("a label");
    if (lexer.accept('+')) lexer.count();
  }
  // Line 0 marks code that belongs to no one line. The line before it is the best guide.
  if (std::get<1>(place) != 0) current_ = add(place, caller);
}

std::uint32_t LineTable::add(Place place, std::optional<std::uint32_t> caller) {
  entries_.push_back({place, caller});
  return latest_[place] = static_cast<std::uint32_t>(entries_.size() - 1);
}

void LineTable::startFunction() {
  current_.reset();
  latest_.clear();
}

void LineTable::cover(Span instruction) {
  if (!current_) return;
  Span& covered = entries_[*current_].instructions;
  covered = {covered.known() ? covered.begin : instruction.begin, instruction.end};
}

void LineTable::finish() {
  std::vector<std::optional<std::uint32_t>> origins;
  for (const Entry& entry : entries_) {
    const auto [number, line, column] = entry.place;
    std::optional<std::uint32_t> origin = entry.caller ? origins[*entry.caller] : std::nullopt;
    if (const auto name = files_.find(number); name != files_.end()) {
      origin = file_->addOrigin({name->second, {line, column}, origin});
    }
    if (origin && entry.instructions.known()) file_->setOrigin(entry.instructions, *origin);
    origins.push_back(origin);
  }
}

}  // namespace causalcheck::ptx
