#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace causalcheck::ptx {

/// A random kernel whose barriers all threads reach together. Its races are then simply the
/// conflicts between two barriers, which a slow run of each thread finds for given parameters.
class PhasedKernel {
 public:
  static constexpr int kThreads = 64;

  explicit PhasedKernel(std::uint32_t seed);

  std::string text() const;
  bool races(int n, int m) const;

 private:
  struct Statement {
    enum class Kind : std::uint8_t {
      Read,
      Write,
      Barrier,
      Loop,
      IfTrip,
      IfPeriod,
      IfMode,
      IfMask,
      IfLane,
      End
    };
    Kind kind = Kind::End;
    /// A loop's step, a condition's constant, or what an access adds to the thread's index.
    int number = 0;
    /// An access goes to the row that the trip's number gives, modulo this.
    int rows = 1;
    /// For a loop or a condition, its `End`.
    std::size_t end = 0;
  };
  struct Touch {
    int phase;
    int word;
    bool writes;
  };
  std::vector<Touch> run(int thread, int n, int m) const;

  std::vector<Statement> statements_;
};

}  // namespace causalcheck::ptx
