// Prints the seconds that one fit of a solver takes, from features to weights, on one thread.
// training.py sets them beside PyTorch's.
#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "coverset/formats.h"
#include "data/stopwatch.h"
#include "solvers/solver.h"

int main(int count, char** words) try {
  using namespace coverset;
  const FitOptions options{.solver = from_name<Solver>(count == 3 ? words[2] : "")};
  if (!options.solver)
    throw std::runtime_error("give a labelled .npz with prototypes, and a solver");
  const auto [schema, rows] = read_dataset(words[1]);
  const auto classes = class_names(schema, rows);
  const Training training{.classes = classes.size(),
                          .features = rows.values,
                          .labels = label_indices(schema, rows, classes),
                          .prototypes = schema.prototypes,
                          .logit_scale = schema.logit_scale};
  std::vector<double> times(9);
  for (double& seconds : times) {
    const Stopwatch watch;
    rule_for(*options.solver).solve(training, options);
    seconds = watch.seconds();
  }
  std::ranges::sort(times);
  fmt::print("{}\n", times[times.size() / 2]);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
