#pragma once

#include <map>
#include <vector>

#include "causalcheck/model/aie/program.h"

namespace causalcheck::aie::dependency {

/// Which tasks and locks an operand may stand for anywhere in a program, following copies through
/// loops and branches. Variables that are ever copied to each other get the same answer.
class Handles {
 public:
  explicit Handles(const Program& program) : program_(program) {}

  std::vector<TaskId> tasksOf(Operand handle);
  std::vector<LockId> locksOf(Operand lock);

 private:
  struct Group {
    std::vector<TaskId> tasks;
    std::vector<LockId> locks;
  };
  const Group& groupOf(VariableId variable);
  void findGroups();

  const Program& program_;
  /// Empty until it is needed, since most programs name their locks directly.
  std::vector<std::uint32_t> groupOfVariable_;
  std::map<std::uint32_t, Group> groups_;
};

}  // namespace causalcheck::aie::dependency
