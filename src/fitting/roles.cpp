#include "fitting/roles.h"

#include <array>
#include <ranges>
#include <set>

#include "base/draws.h"
#include "base/fail.h"
#include "conformal/reference.h"
#include "solvers/solver.h"

namespace coverset {
namespace {

/// The first row of each group, class and source. No part would keep another.
Roles thinned(const Support& support) {
  std::set<std::array<std::int32_t, 3>> cells;
  std::vector<std::size_t> rows;
  for (const std::size_t i : support.order) {
    const std::int32_t source = support.sources.of_row.empty() ? 0 : support.sources.of_row[i];
    if (cells.insert({support.groups.of_row[i], support.labels[i], source}).second)
      rows.push_back(i);
  }
  return {rows, rows};
}

template <class Trains>
Roles parted(const Support& support, const Trains& trains) {
  Roles roles;
  for (const std::size_t i : support.order)
    (trains(i) ? roles.training : roles.ranked).push_back(i);
  return roles;
}

Roles halved(const Support& support, const FitOptions& options) {
  const auto turns = group_turns(support, options);
  return parted(support, [&](std::size_t i) { return turns[i] % 2 == 1; });
}

/// Whether the rows that only train can do without half of the support's.
bool trains_enough(const Support& support) {
  if (2 * support.train_only.size() < support.order.size()) return false;
  std::set<std::size_t> taught;
  for (const std::size_t i : support.train_only) {
    if (support.findings.empty()) {
      taught.insert(support.outcomes.of(support.labels[i]));
    } else {
      for_classes_in(support.marks.row(i), [&](std::size_t c) { taught.insert(c); });
    }
  }
  const bool by_class = support.outcomes.empty() || !support.findings.empty();
  return taught.size() == (by_class ? support.classes : support.outcomes.names).size();
}

Roles roles_of_support(const Support& support, const FitOptions& options) {
  const bool is_split = options.procedure == Procedure::split;
  if (!rule_for(options).trains || (is_split && trains_enough(support))) return {{}, support.order};
  if (is_split) return halved(support, options);
  return rule_for(options).leaves_groups_out ? both_roles(support) : thinned(support);
}

}  // namespace

std::vector<std::size_t> group_turns(const Support& support, Guarantee guarantee) {
  const auto& [source_names, source_of] = support.sources;
  const Bins bins(guarantee, support.classes.size(), source_names.size());
  // A group goes with its first row.
  std::vector<std::size_t> of_group(support.groups.count);
  for (const std::size_t i : support.order | std::views::reverse) {
    of_group[support.groups.of_row[i]] =
        bins.of(support.labels[i], source_of.empty() ? 0 : source_of[i]);
  }
  std::vector<std::size_t> seen(bins.count());
  for (std::size_t& bin_then_turn : of_group) bin_then_turn = seen[bin_then_turn]++;
  std::vector<std::size_t> turns(support.labels.size());
  for (const std::size_t i : support.order) turns[i] = of_group[support.groups.of_row[i]];
  return turns;
}

std::vector<std::size_t> group_turns(const Support& support, const FitOptions& options) {
  return group_turns(support, options.max_error ? Guarantee::marginal : options.guarantee);
}

Roles with_independent_rows(Roles roles, const Support& support, const FitOptions& options) {
  if (!options.confidence) return roles;
  const auto& [source_names, source_of] = support.sources;
  const Bins bins(options.guarantee, support.classes.size(), source_names.size());
  std::set<std::pair<std::int32_t, std::size_t>> cells;
  std::vector<bool> is_sampled(support.groups.count);
  std::vector<bool> is_spare(support.labels.size());
  // By place and not by value, since probabilities can repeat.
  for (const std::size_t k :
       shuffled(roles.ranked.size(), options.seed, Purpose::calibrating_rows)) {
    const std::size_t i = roles.ranked[k];
    const std::int32_t group = support.groups.of_row[i];
    const std::size_t bin = bins.of(support.labels[i], source_of.empty() ? 0 : source_of[i]);
    is_spare[i] = !cells.emplace(group, bin).second;
    if (!is_sampled[group]) roles.sampled.push_back(i);
    is_sampled[group] = true;
  }
  roles.spare = std::erase_if(roles.ranked, [&](std::size_t i) { return is_spare[i]; });
  return roles;
}

Roles assign_roles(const Support& support, const FitOptions& options) {
  Roles roles = with_independent_rows(roles_of_support(support, options), support, options);
  std::ranges::copy(support.train_only, std::back_inserter(roles.training));
  return roles;
}

Roles both_roles(const Support& support) { return {support.order, support.order}; }

Roles roles_as_given(const Dataset& dataset, const Support& support, std::size_t training_rows) {
  const auto& group_of = support.groups.of_row;
  const std::set<std::int32_t> trained(group_of.data(), group_of.data() + training_rows);
  for (std::size_t i = training_rows; i < group_of.size(); ++i) {
    if (!trained.contains(group_of[i])) continue;
    fail(
        "{}: calibration row {} (counting from 0) is also a training row, is a copy of one, or "
        "shares a group with one. A classifier is more accurate on those than on new rows, so the "
        "sets would be too small",
        dataset.schema.origin, i - training_rows);
  }
  return parted(support, [&](std::size_t i) { return i < training_rows; });
}

}  // namespace coverset
