#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "conformal/reference.h"
#include "coverset/dataset.h"
#include "coverset/options.h"
#include "data/sources.h"
#include "grouping/groups.h"

namespace coverset {

/// Throws InputError for a column of features on a far larger scale than the others. Rows are
/// compared by direction, so it would make them all look alike. Their values must be sound.
void check_scales(const Schema& schema, const Rows& rows);

/// All rows, in an order that the seed and their contents decide.
std::vector<std::size_t> random_order(const Rows& rows, std::span<const std::int32_t> labels,
                                      std::uint64_t seed);

/// Labelled rows, checked and grouped, in an order that does not depend on the input's.
struct Support {
  /// Any of `more_classes` that the rows lack are added after their own. Grades set the order of
  /// all.
  Support(const Dataset& dataset, const FitOptions& options,
          std::span<const std::string> more_classes = {});

  /// Takes the marked rows, and the rest of their groups, out of `order`. Call it once at most.
  void leave_out(const std::vector<bool>& rows);

  /// `all` has these rows, and after them some that only train. Of those, it leaves out any that
  /// shares a group or is a copy, and gives their number. Call it once at most.
  std::size_t add_train_only(const Dataset& all, const FitOptions& options);

  std::vector<std::string> classes;
  /// Where each stands among the prototypes or columns of the data. Empty unless they are graded.
  std::vector<std::size_t> columns;
  Outcomes outcomes;
  std::vector<std::int32_t> own_classes;  ///< Of each row.
  std::vector<std::int32_t> labels;       ///< The class that each row is ranked as.
  /// If the labels are findings: their names, and rows x findings. `labels` are then 0.
  std::vector<std::string> findings;
  Matrix<float> marks;
  Sources sources;  ///< Empty unless the guarantee or the ensemble depends on them.
  Matrix<float> sketches;
  Grouping groups;
  /// Random within a class, with a group's rows adjacent. A group goes with its first row's class.
  std::vector<std::size_t> order;
  /// They are not in `order`, have no source, and are each a group that `groups` does not count.
  std::vector<std::size_t> train_only;
};

/// The bags to fit on, which are those that have rows.
Dataset support_bags(RowSource& rows, const FitOptions& options);
Dataset support_bags(const Dataset& rows, const FitOptions& options);

/// Throws what `fit` would for these rows' sources. Needs no values.
void check_sources(const Schema& schema, const Rows& rows, const FitOptions& options);

/// Throws InputError for rows whose class could not be told, unless those are kept as a class.
void check_all_told(const Schema& schema, const Rows& rows, const FitOptions& options);

/// The classes that `fit` would find, throwing what it would for these labels. Needs no values.
std::vector<std::string> support_classes(const Schema& schema, const Rows& rows);

/// Throws what `fit` would for options that name classes, or that need a random sample of them.
void check_classes(const Schema& schema, const Rows& rows, std::vector<std::string> classes,
                   const FitOptions& options);

/// The same, or the findings if the labels are such.
std::vector<std::string> support_labels(const Schema& schema, const Rows& rows);

/// The index of each of the options' grades among `classes`. Throws unless they name each once.
std::vector<std::size_t> grade_order(const Schema& schema, std::span<const std::string> classes,
                                     const FitOptions& options);

}  // namespace coverset
