#pragma once

#include <span>
#include <string>
#include <vector>

#include "studies/methods.h"

namespace coverset {

/// What a task's rows allow.
struct TaskCapacity {
  const Schema& schema;  ///< With its classes named.
  Capacity capacity;
};

/// One fit on each draw. It gives a run for each alpha, or one with no sets.
struct Job {
  std::size_t shots = 0;  ///< An index into the options' shots.
  const Method* method = nullptr;
  Score score = Score::lac;
  Solver solver = Solver::ridge;  ///< For accuracy alone, when there is no method.
};

/// What a comparison will run.
struct Plan {
  /// Throws for a request that a task cannot meet, naming the largest that it can.
  Plan(std::span<const TaskCapacity> capacities, CompareOptions given);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  CompareOptions options;  ///< With every choice filled in, and the shots rising.
  Guarantee guarantee;
  std::vector<Method> methods;
  std::vector<Job> jobs;
  const Job* detailed = nullptr;         ///< The job whose sets' contents are reported.
  std::vector<std::size_t> timed_shots;  ///< Indices of the shots at which solvers are timed.
  std::vector<Solver> timed_solvers;
};

}  // namespace coverset
