// Parts one site's rows into those that train an expert, validate it and are held back.
#include <algorithm>
#include <cmath>

#include "base/draws.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/expert.h"
#include "fitting/support.h"
#include "solvers/experts/digest.h"
#include "solvers/experts/seen_rows.h"
#include "solvers/experts/training.h"

namespace coverset {
namespace {

/// A plain random sample, as every guarantee needs.
std::vector<bool> held_groups(std::size_t count, const ExpertOptions& options) {
  std::vector<std::size_t> chosen = shuffled(count, options.seed, Purpose::test_groups);
  chosen.resize(
      static_cast<std::size_t>(std::ceil(options.held_share * static_cast<double>(count))));
  std::vector<bool> held(count);
  for (const std::size_t g : chosen) held[g] = true;
  return held;
}

}  // namespace

TrainedExpert train_expert(const Dataset& labelled, const std::string& source,
                           const ExpertOptions& options,
                           const std::function<void(const Epoch&)>& watch) {
  constexpr std::size_t validation_period = 7;  // The paper's 10 to 60.
  constexpr std::size_t least_rows = 10;
  options.validate();
  if (!is_printable(source))
    fail<OptionError>("the source is {:?}; it must be printable UTF-8 text", source);
  const Support support(labelled, {.solver = Solver::ensemble,
                                   .ignore_groups = options.ignore_groups,
                                   .seed = options.seed,
                                   .combine = Combine::mean});

  const std::vector<bool> held = held_groups(support.groups.count, options);
  ExpertRows expert_rows{labelled, support.classes, support.labels};
  TrainedExpert result;
  std::vector<std::size_t> seen;
  std::size_t turn = 0;
  for (const std::size_t i : support.order) {
    const std::int32_t group = support.groups.of_row[i];
    if (held[group]) {
      result.held_back.push_back(i);
      continue;
    }
    if (!seen.empty() && group != support.groups.of_row[seen.back()]) ++turn;
    (turn % validation_period == validation_period - 1 ? expert_rows.validation
                                                       : expert_rows.training)
        .push_back(i);
    seen.push_back(i);
  }
  std::ranges::sort(result.held_back);

  if (expert_rows.training.size() < least_rows) {
    fail(
        "{}: {} rows are left to train on, and an expert needs {}. With so few, its weights could "
        "reveal them",
        labelled.schema.origin, expert_rows.training.size(), least_rows);
  }
  result.expert = train(expert_rows, std::string(trimmed(source)), options, watch);
  auto& digests = result.expert.summary.digests = {digest_of(labelled.rows.values, seen)};
  if (!result.held_back.empty()) digests.push_back(digest_of(labelled.rows.values, support.order));
  result.expert.seen =
      std::make_shared<SeenRows>(SeenRows::of(labelled.rows, seen, support.groups.of_row));
  return result;
}

}  // namespace coverset
