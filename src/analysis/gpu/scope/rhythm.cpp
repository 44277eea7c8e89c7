#include "analysis/gpu/scope/rhythm.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace causalcheck::gpu::scope {
namespace {

constexpr std::size_t kMaxRepresentatives = 4096;
constexpr std::size_t kMaxCtaEvaluations = 50'000'000;

std::int64_t commonPeriod(std::int64_t a, std::int64_t b) {
  return saturatedProduct(a / std::gcd(a, b), b);
}

/// The period of a value that depends only on the variable modulo `modulus`; 0 if it has none.
std::int64_t periodOf(const Variable& variable, std::int64_t modulus) {
  if (variable.wrap != 0) return variable.wrap;
  return saturatedProduct(variable.divisor, variable.modulus != 0 ? variable.modulus : modulus);
}

void sortBreaks(Rhythm& rhythm) {
  std::ranges::sort(rhythm.breaks);
  rhythm.breaks.erase(std::ranges::unique(rhythm.breaks).begin(), rhythm.breaks.end());
}

std::vector<std::int64_t> behaviourOf(const Rhythm& rhythm, std::int64_t first, std::int64_t size) {
  std::vector<std::int64_t> behaviour;
  std::int64_t position = 0;
  for (std::int64_t cta = first; cta < first + size; ++cta) {
    for (const Term* term : rhythm.terms) behaviour.push_back(term->valueAt(cta));
  }
  for (std::int64_t cta = first; cta < first + size; ++cta) {
    for (const Condition* comparison : rhythm.comparisons) {
      if (comparison->holdsAt(cta)) behaviour.push_back(position);
      ++position;
    }
  }
  return behaviour;
}

}  // namespace

void Rhythm::add(const Condition& comparison) {
  comparisons.push_back(&comparison);
  const bool isModulo = comparison.kind == Condition::Kind::Modulo;
  if (const std::int64_t own = periodOf(comparison.variable, isModulo ? comparison.modulus : 0)) {
    period = commonPeriod(period, own);
    return;
  }
  for (const std::int64_t end : {comparison.low, comparison.high}) {
    if (end > 0) breaks.push_back(saturatedProduct(end, comparison.variable.divisor));
  }
}

void Rhythm::add(const Term& term, std::int64_t outerModulus) {
  if (term.factor == 0) return;
  terms.push_back(&term);
  const std::int64_t modulus = term.modulus != 0 ? term.modulus : outerModulus;
  const std::int64_t own = periodOf(term.variable, saturatedProduct(term.divisor, modulus));
  period = own != 0 ? commonPeriod(period, own) : kNeverRepeats;
}

Rhythms findRhythms(const Design& design) {
  Rhythms rhythms;
  Rhythm ignored;
  const auto rhythmOf = [&](const Variable& variable) -> Rhythm& {
    if (variable.base == Variable::Base::Thread) return ignored;
    return variable.base == Variable::Base::Cta ? rhythms.ctas : rhythms.loops[variable.loop];
  };
  const auto addTerms = [&](const Expression& expression, std::int64_t outerModulus) {
    for (const Term& term : expression.terms) rhythmOf(term.variable).add(term, outerModulus);
  };
  std::vector<const Condition*> comparisons;
  for (std::uint32_t number = 0; number < design.statements.size(); ++number) {
    const Statement& statement = design.statements[number];
    if (statement.op == Op::Loop) rhythms.loops[number].breaks.push_back(statement.trips);
    if (statement.condition) statement.condition->collectComparisons(comparisons);
    addTerms(statement.offset, 0);
    addTerms(statement.index, 0);
    addTerms(statement.parity, 2);
    if (statement.cta) addTerms(*statement.cta, 0);
  }
  for (const Condition* comparison : comparisons) rhythmOf(comparison->variable).add(*comparison);
  sortBreaks(rhythms.ctas);
  for (auto& [loop, rhythm] : rhythms.loops) sortBreaks(rhythm);
  return rhythms;
}

Representatives findRepresentatives(const Launch& launch, const Rhythm& ctas, std::int64_t size) {
  Representatives found;
  std::set<std::vector<std::int64_t>> behaviours;
  std::vector<std::int64_t> starts = ctas.breaks;
  starts.insert(starts.begin(), 0);
  // One group may lie across a break, and a whole period of groups follows it.
  const std::int64_t window = saturatedSum(commonPeriod(ctas.period, size), size);
  const std::size_t cost =
      (ctas.terms.size() + ctas.comparisons.size() + 8) * static_cast<std::size_t>(size);
  std::size_t evaluations = 0;
  std::int64_t next = 0;
  for (const std::int64_t start : starts) {
    const std::int64_t end = std::min(launch.ctas, saturatedSum(start, window));
    for (next = std::max(next, start - start % size); next < end; next += size) {
      evaluations += cost;
      if (found.firstCtas.size() == kMaxRepresentatives || evaluations > kMaxCtaEvaluations) {
        found.areComplete = false;
        return found;
      }
      if (behaviours.insert(behaviourOf(ctas, next, size)).second) found.firstCtas.push_back(next);
    }
  }
  return found;
}

}  // namespace causalcheck::gpu::scope
