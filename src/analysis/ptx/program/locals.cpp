#include <algorithm>
#include <map>
#include <utility>

#include "analysis/ptx/program/traits.h"

// Each place in local memory that is accessed at a fixed address becomes a register, a *cell*. An
// access whose address varies stays as it is, and also reads or sets each cell that it turns out to
// hit.
namespace causalcheck::ptx {
namespace {

using enum Operation::Code;

constexpr int kMaxRounds = 32;
/// On the cells that varying accesses are compared with, in all.
constexpr std::size_t kMaxComparisons = 200'000;
constexpr std::uint32_t kPointerBytes = 8;

/// What a register or a cell holds, over all of its definitions.
struct Content {
  bool isSet = false;
  /// If it is always the same.
  std::optional<std::int64_t> number;
  /// The local variables that it can point into, a bit for each, modulo 64.
  std::uint64_t variables = 0;
  bool operator==(const Content&) const = default;
};

struct Place {
  std::int64_t address = 0;
  std::uint32_t bytes = 0;
  friend auto operator<=>(Place, Place) = default;
  std::int64_t end() const { return address + bytes; }
};

std::uint64_t variableAt(std::int64_t address) {
  if (address < kLocalWindow || address >= 2 * kLocalWindow) return 0;
  return std::uint64_t{1} << static_cast<unsigned>(address / kLocalSpan % 64);
}

bool namesLocal(const Step& step) {
  return std::ranges::any_of(step.sources, [](Source source) {
    return source.slot == kZeroSlot && variableAt(source.number) != 0;
  });
}

bool isRead(const Step& step) { return step.kind == gpu::AccessKind::Read; }

/// One value that an access moves.
struct Element {
  std::int64_t offset = 0;
  std::uint32_t bytes = 0;
  Source value{kVoidSlot};
};

std::vector<Element> elementsOf(const Step& step) {
  const std::uint32_t bytes = step.operation.bits / 8U;
  const std::size_t count = isRead(step) ? step.results.size() : step.sources.size() - 1;
  if (count * bytes != step.bytes) return {{0, step.bytes}};
  std::vector<Element> elements;
  for (std::size_t at = 0; at < count; ++at) {
    elements.push_back({static_cast<std::int64_t>(at * bytes), bytes,
                        isRead(step) ? Source{step.results[at]} : step.sources[at + 1]});
  }
  return elements;
}

class Promotion {
 public:
  explicit Promotion(Program& program) : program_(program), contents_(program.slotCount) {}

  /// False if it takes too long, or if addresses are cut to 32 bits.
  bool solve() {
    const auto cutsAddress = [](const Step& step) {
      return step.action == Action::Compute && step.operation.bits < 64 && namesLocal(step);
    };
    if (std::ranges::any_of(program_.steps, cutsAddress)) return false;
    for (int round = 0; round < kMaxRounds; ++round) {
      hasChanged_ = false;
      comparisons_ = 0;
      for (const Step& step : program_.steps) {
        touchesMemory(step) ? followAccess(step) : followComputation(step);
        if (comparisons_ > kMaxComparisons) return false;
      }
      if (!hasChanged_) return true;
    }
    return false;
  }

  void rewrite() {
    std::vector<Pc> newPc;
    for (const Step& step : program_.steps) {
      newPc.push_back(static_cast<Pc>(steps_.size()));
      const Content address = touchesMemory(step) ? contentOf(step.sources[0]) : Content{};
      if (address.variables == 0) {
        steps_.push_back(step);
      } else if (isFixed(address)) {
        rewriteFixed(step, address.number.value_or(0));
      } else {
        rewriteVarying(step, address.variables);
      }
    }
    for (Step& step : steps_) step.target = newPc[step.target];
    program_.steps = std::move(steps_);
  }

 private:
  static bool isFixed(const Content& address) {
    return variableAt(address.number.value_or(0)) != 0;
  }

  Content contentOf(Source source) const {
    if (source.slot == kZeroSlot) return {true, source.number, variableAt(source.number)};
    Content content = source.slot == kVoidSlot ? Content{} : contents_[source.slot];
    if (content.number) content.number = wrappingAdd(*content.number, source.number);
    return content;
  }

  void define(Slot slot, std::optional<std::int64_t> number, std::uint64_t variables) {
    if (slot == kVoidSlot) return;
    Content& content = contents_[slot];
    const Content joined{true, !content.isSet || content.number == number ? number : std::nullopt,
                         content.variables | variables};
    hasChanged_ |= std::exchange(content, joined) != joined;
  }

  Slot newSlot() {
    contents_.emplace_back();
    return program_.slotCount++;
  }

  Slot cellAt(Place place) {
    const auto [cell, isNew] = cells_.try_emplace(place);
    if (isNew) cell->second = newSlot();
    hasChanged_ |= isNew;
    return cell->second;
  }

  template <class Visit>
  void forEachOverlap(Place place, const Visit& visit) const {
    constexpr std::int64_t kWidestAccess = 32;
    for (auto cell = cells_.lower_bound({place.address - kWidestAccess});
         cell != cells_.end() && cell->first.address < place.end(); ++cell) {
      if (cell->first.end() > place.address) visit(cell->first, cell->second);
    }
  }

  void followComputation(const Step& step) {
    std::array<std::int64_t, 3> numbers{};
    bool isKnown = step.action == Action::Compute;
    std::uint64_t variables = 0;
    for (std::size_t at = 0; at < step.sources.size(); ++at) {
      const Content source = contentOf(step.sources[at]);
      variables |= source.variables;
      isKnown = isKnown && source.number;
      if (isKnown) numbers[at] = source.number.value_or(0);
    }
    if (step.operation.code == Less || step.operation.code == Equal) variables = 0;
    const std::optional<std::int64_t> number =
        isKnown ? compute(step.operation, numbers[0], numbers[1], numbers[2]) : std::nullopt;
    for (const Slot result : step.results) define(result, number, variables);
  }

  void followAccess(const Step& step) {
    const Content address = contentOf(step.sources[0]);
    const std::vector<Element> elements = elementsOf(step);
    if (!isRead(step) || elements.size() != step.results.size()) {
      for (const Slot result : step.results) define(result, std::nullopt, 0);
    }
    for (const Element& element : elements) {
      if (isFixed(address)) {
        followFixed(step, element, {address.number.value_or(0) + element.offset, element.bytes});
      } else {
        followVarying(step, element, address.variables);
      }
    }
  }

  void followFixed(const Step& step, const Element& element, Place place) {
    const Slot own = cellAt(place);
    const Content value = contentOf(isRead(step) ? Source{own} : element.value);
    if (isRead(step)) {
      const bool isWhole = element.bytes == kPointerBytes;
      define(element.value.slot, isWhole ? value.number : std::nullopt, value.variables);
      return;
    }
    forEachOverlap(place, [&](Place, Slot cell) {
      define(cell, cell == own ? value.number : std::nullopt, value.variables);
    });
  }

  void followVarying(const Step& step, const Element& element, std::uint64_t variables) {
    // A pointer is moved whole, or by a copy that goes byte by byte.
    const bool canMovePointer = element.bytes == kPointerBytes || element.bytes == 1;
    std::uint64_t moved = isRead(step) ? escaped_ : contentOf(element.value).variables;
    if (variables != 0) {
      comparisons_ += cells_.size();
      for (const auto& [place, cell] : cells_) {
        if ((variableAt(place.address) & variables) == 0) continue;
        if (isRead(step)) moved |= contents_[cell].variables;
        if (!isRead(step)) define(cell, std::nullopt, moved);
      }
    }
    if (isRead(step)) return define(element.value.slot, std::nullopt, canMovePointer ? moved : 0);
    hasChanged_ |= (moved & ~escaped_) != 0;
    escaped_ |= moved;
  }

  /// Under the guard of `like`.
  void assign(const Step& like, Slot result, Operation operation, std::vector<Source> sources) {
    steps_.push_back({.action = Action::Compute,
                      .guardIsNegated = like.guardIsNegated,
                      .guard = like.guard,
                      .results = {result},
                      .sources = std::move(sources),
                      .site = like.site,
                      .operation = operation});
  }

  Source temporary(const Step& like, Operation operation, std::vector<Source> sources) {
    assign({.site = like.site}, newSlot(), operation, std::move(sources));
    return {steps_.back().results[0]};
  }

  /// The cell gets part of `value`, which may be a shared address.
  void spoil(const Step& like, Slot cell, Source value) {
    assign(like, cell, {Unmodelled}, {value, {kVoidSlot}});
  }

  void move(const Step& like, const Step& access, const Element& element, Slot cell) {
    if (isRead(access)) {
      assign(like, element.value.slot, asLoadedFromRegister(access.operation), {{cell}});
    } else {
      assign(like, cell, {Copy, access.operation.bits}, {element.value});
    }
  }

  void rewriteFixed(const Step& step, std::int64_t address) {
    const std::vector<Element> elements = elementsOf(step);
    if (!isRead(step) || elements.size() != step.results.size() || step.bytes > kPointerBytes) {
      for (const Slot result : step.results) assign(step, result, step.operation, {{kVoidSlot}});
    }
    for (const Element& element : elements) {
      const Place place{address + element.offset, element.bytes};
      forEachOverlap(place, [&](Place other, Slot cell) {
        if (other == place) return move(step, step, element, cell);
        if (isRead(step)) return;
        if (other.address < place.address || other.end() > place.end())
          return spoil(step, cell, element.value);
        assign(step, cell, {ExtractField, step.operation.bits, false},
               {element.value, constant((other.address - place.address) * 8),
                constant(std::int64_t{other.bytes} * 8)});
      });
    }
  }

  /// A step with no action, whose guard is that of `step` and `condition`.
  Step guardedBy(const Step& step, Source condition) {
    if (step.guard) {
      const Source own = temporary(step, {Xor, 1}, {{*step.guard}, constant(step.guardIsNegated)});
      condition = temporary(step, {And, 1}, {condition, own});
    }
    return {.guard = condition.slot, .site = step.site};
  }

  void rewriteVarying(const Step& step, std::uint64_t variables) {
    const Source address = temporary(step, {}, {step.sources[0]});
    steps_.push_back(step);
    steps_.back().traits.mayBeLocal = true;
    program_.losesArguments |= isRead(step) && step.operation.bits == 64;
    for (const Element& element : elementsOf(step)) {
      const Source start{address.slot, element.offset};
      for (const auto& [place, cell] : cells_) {
        if ((variableAt(place.address) & variables) == 0) continue;
        if (place.bytes == element.bytes) {
          // Accesses are aligned to their size, so two of one size meet wholly or not at all.
          const Source hits = temporary(step, {Equal}, {start, constant(place.address)});
          move(guardedBy(step, hits), step, element, cell);
        } else if (!isRead(step) || element.bytes == 1) {
          const Source distance =
              temporary(step, {Add}, {start, constant(element.bytes - 1 - place.address)});
          const Source overlaps = temporary(step, {Less, 64, false},
                                            {distance, constant(element.bytes - 1 + place.bytes)});
          spoil(guardedBy(step, overlaps), isRead(step) ? element.value.slot : cell,
                isRead(step) ? Source{cell} : element.value);
        }
      }
    }
  }

  Program& program_;
  std::vector<Content> contents_;
  std::map<Place, Slot> cells_;
  /// The variables whose address is stored anywhere but in a cell.
  std::uint64_t escaped_ = 0;
  bool hasChanged_ = false;
  std::size_t comparisons_ = 0;
  std::vector<Step> steps_;
};

}  // namespace

void promoteLocals(Program& program) {
  if (std::ranges::none_of(program.steps, namesLocal)) return;
  Promotion promotion(program);
  if (promotion.solve()) return promotion.rewrite();
  for (Step& step : program.steps) step.traits.mayBeLocal = touchesMemory(step);
}

}  // namespace causalcheck::ptx
