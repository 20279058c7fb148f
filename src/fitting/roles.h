#pragma once

#include "fitting/support.h"

namespace coverset {

/// Which rows do what, each list in the support's order. Those that only train come last.
struct Roles {
  std::vector<std::size_t> training;
  std::vector<std::size_t> ranked;
  /// With a confidence: one of the ranked rows from each group, and how many rows were left over.
  std::vector<std::size_t> sampled = {};
  std::size_t spare = 0;
};

/// For each row, its group's place in a seeded order, from which groups are dealt to their parts.
/// They are counted within each of the guarantee's bins and no more finely, since the rows that
/// calibrate a bin have to be a plain random sample of it.
std::vector<std::size_t> group_turns(const Support& support, Guarantee guarantee);
/// By the options' guarantee, unless `max_error` needs a plain random sample of all groups.
std::vector<std::size_t> group_turns(const Support& support, const FitOptions& options);

/// A confidence is proved for independent rows, so with one, each group keeps one ranked row in
/// each bin.
Roles with_independent_rows(Roles roles, const Support& support, const FitOptions& options);

Roles assign_roles(const Support& support, const FitOptions& options);

/// Every row both trains and is ranked.
Roles both_roles(const Support& support);

/// The first `training_rows` rows train and the others calibrate. Throws InputError if that
/// parts a group.
Roles roles_as_given(const Dataset& dataset, const Support& support, std::size_t training_rows);

}  // namespace coverset
