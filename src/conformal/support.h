#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "conformal/groups.h"
#include "conformal/reference.h"
#include "coverset/dataset.h"
#include "coverset/options.h"
#include "data/sources.h"

namespace coverset {

/// Fills in the solver and procedure. Throws if the options do not suit this kind of data.
FitOptions resolve_options(const Schema& schema, std::size_t rows, FitOptions options);

Procedure default_procedure(Solver solver);
bool uses_prototypes(const FitOptions& options);
bool uses_logit_scale(const Schema& schema, const FitOptions& options);

/// Throws InputError for a row that is unreadable or has bad values.
void check_every_row(const Schema& schema, const Rows& rows);

/// All rows, in an order that the seed and their contents decide.
std::vector<std::size_t> random_order(const Rows& rows, std::span<const std::int32_t> labels,
                                      std::uint64_t seed);

/// Labelled rows, checked and grouped, in an order that does not depend on the input's.
struct Support {
  /// Any of `more_classes` that the rows lack are added after their own. Grades set the order of
  /// all.
  Support(const Dataset& dataset, const FitOptions& options,
          std::span<const std::string> more_classes = {});

  std::vector<std::string> classes;
  /// Where each stands among the prototypes or columns of the data. Empty unless they are graded.
  std::vector<std::size_t> columns;
  std::vector<std::int32_t> labels;
  Sources sources;  ///< Empty unless the guarantee or the ensemble depends on them.
  Matrix<float> sketches;
  Grouping groups;
  /// Random within a class, with a group's rows adjacent. A group goes with its first row's class.
  std::vector<std::size_t> order;
};

/// Which rows do what, each list in the support's order.
struct Roles {
  std::vector<std::size_t> training;
  std::vector<std::size_t> ranked;
  std::vector<std::int32_t> shares;  ///< For the ranked rows; see RankedRows.
};

/// For each row, its group's place in a seeded order, from which groups are dealt to their parts.
/// They are counted within each of the guarantee's pools and no more finely, since the rows that
/// calibrate a pool have to be a plain random sample of it.
std::vector<std::size_t> group_turns(const Support& support, Guarantee guarantee);

Roles assign_roles(const Support& support, const FitOptions& options);

/// Every row both trains and is ranked.
Roles both_roles(const Support& support);

/// The first `training_rows` rows train and the others calibrate. Throws InputError if that
/// parts a group.
Roles roles_as_given(const Dataset& dataset, const Support& support, std::size_t training_rows);

}  // namespace coverset
