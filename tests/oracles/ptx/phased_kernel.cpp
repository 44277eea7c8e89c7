#include "oracles/ptx/phased_kernel.h"

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "oracles/ptx/kernel_text.h"

namespace causalcheck::ptx {

PhasedKernel::PhasedKernel(std::uint32_t seed) {
  using enum Statement::Kind;
  std::mt19937 random(seed);
  const auto below = [&](std::size_t limit) { return static_cast<int>(random() % limit); };
  const auto pick = [&](std::vector<int> choices) { return choices[random() % choices.size()]; };
  std::vector<std::size_t> open;
  const auto isInside = [&](Statement::Kind kind) {
    return std::ranges::any_of(open, [&](std::size_t at) { return statements_[at].kind == kind; });
  };
  const auto begin = [&](Statement::Kind kind, int number) {
    open.push_back(statements_.size());
    statements_.push_back({kind, number});
  };
  const auto close = [&] {
    statements_[open.back()].end = statements_.size();
    statements_.push_back({End});
    open.pop_back();
  };
  const int rows = 1 + below(3);
  for (int left = 6 + below(12); left > 0; --left) {
    const int choice = below(16);
    const bool isDivergent = isInside(IfMask) || isInside(IfLane);
    if (choice < 2 && !isInside(Loop)) {
      begin(Loop, pick({1, 1, 4, 64}));
    } else if (choice < 5 && open.size() < 3) {
      const std::array kinds{IfTrip, IfPeriod, IfMode, IfMask, IfLane};
      begin(kinds[random() % kinds.size()], pick({1, 2, 3, 5, 21}));
    } else if (choice < 8 && !open.empty()) {
      close();
    } else if (choice < 12 && !isDivergent) {
      statements_.push_back({Barrier});
    } else {
      statements_.push_back({below(2) == 0 ? Read : Write, pick({0, 0, 1, 32}), rows});
    }
  }
  while (!open.empty()) close();
}

// %r1 counts the trips of the loop, and %r2 its steps.
std::string PhasedKernel::text() const {
  using enum Statement::Kind;
  std::string body = ".shared .align 4 .b8 rows[768];\nmov.u32 %r1, 0;\n";
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < statements_.size(); ++at) {
    const auto [kind, number, rows, end] = statements_[at];
    switch (kind) {
      case Read:
      case Write:
        body += fmt::format(
            "rem.u32 %r3, %r1, {};\nadd.s32 %r4, t, {};\nand.b32 %r4, %r4, 63;\n"
            "mad.lo.s32 %r4, %r3, 64, %r4;\nmad.lo.s32 %r4, %r4, 4, rows;\n{}\n",
            rows, number, kind == Read ? "ld.shared.u32 %r5, [%r4];" : "st.shared.u32 [%r4], t;");
        continue;
      case Barrier: body += "bar.sync 0;\n"; continue;
      case Loop: body += "mov.u32 %r2, 0;\nsetp.gt.s32 %p1, n, 0;\n"; break;
      case IfTrip: body += fmt::format("setp.ne.s32 %p1, %r1, {};\n", number); break;
      case IfPeriod:
        body += fmt::format("rem.u32 %r3, %r1, {};\nsetp.ne.s32 %p1, %r3, 0;\n", number);
        break;
      case IfMode: body += fmt::format("setp.lt.s32 %p1, m, {};\n", number); break;
      case IfMask:
        body += fmt::format("add.s32 %r3, t, {};\nsetp.lt.s32 %p1, %r3, n;\n", number);
        break;
      case IfLane: body += fmt::format("setp.lt.u32 %p1, t, {};\n", number); break;
      case End:
        if (const Statement& head = statements_[open.back()]; head.kind == Loop) {
          body += fmt::format(
              "add.s32 %r1, %r1, 1;\nadd.s32 %r2, %r2, {};\nsetp.lt.s32 %p1, %r2, n;\n"
              "@%p1 bra begin{};\nmov.u32 %r1, 0;\n",
              head.number, open.back());
        }
        body += fmt::format("end{}:\n", at);
        open.pop_back();
        continue;
    }
    body += fmt::format("@!%p1 bra end{};\nbegin{}:\n", end, at);
    open.push_back(at);
  }
  return kernelText(body, kThreads);
}

std::vector<PhasedKernel::Touch> PhasedKernel::run(int thread, int n, int m) const {
  using enum Statement::Kind;
  std::vector<Touch> touches;
  int phase = 0;
  int trip = 0;
  std::size_t loop = 0;
  for (std::size_t at = 0; at < statements_.size(); ++at) {
    const auto [kind, number, rows, end] = statements_[at];
    if (kind == Barrier) ++phase;
    if (kind == Loop) loop = at;
    if (kind == Read || kind == Write) {
      touches.push_back(
          {phase, trip % rows * kThreads + (thread + number) % kThreads, kind == Write});
    }
    const bool skips =
        (kind == Loop && n <= 0) || (kind == IfTrip && trip == number) ||
        (kind == IfPeriod && trip % number == 0) || (kind == IfMode && m >= number) ||
        (kind == IfMask && thread + number >= n) || (kind == IfLane && thread >= number);
    if (skips) {
      at = end;
    } else if (kind == End && statements_[loop].kind == Loop && statements_[loop].end == at) {
      trip = (trip + 1) * statements_[loop].number < n ? trip + 1 : 0;
      if (trip != 0) at = loop;
    }
  }
  return touches;
}

bool PhasedKernel::races(int n, int m) const {
  struct Use {
    int thread;
    bool isShared = false;
    bool isWritten = false;
  };
  std::map<std::pair<int, int>, Use> uses;
  for (int thread = 0; thread < kThreads; ++thread) {
    for (const Touch touch : run(thread, n, m)) {
      Use& use = uses.try_emplace({touch.phase, touch.word}, Use{thread}).first->second;
      use.isShared |= use.thread != thread;
      use.isWritten |= touch.writes;
      if (use.isShared && use.isWritten) return true;
    }
  }
  return false;
}

}  // namespace causalcheck::ptx
