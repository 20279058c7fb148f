#include "conformal/support.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "coverset/limits.h"
#include "coverset/predictor.h"
#include "data/classes.h"
#include "data/draws.h"
#include "data/fail.h"
#include "data/text.h"
#include "data/vectors.h"
#include "solvers/probe.h"

namespace coverset {
namespace {

void check_logit_scale(const Schema& schema) {
  if (schema.logit_scale > 0 && schema.logit_scale <= limits::logit_scale) return;
  fail("{}: its logit scale is {}; it must be above 0 and at most {}", schema.origin,
       schema.logit_scale, limits::logit_scale);
}

void check_prototypes(const Schema& schema) {
  if (schema.prototypes.empty()) return;
  if (schema.prototypes.cols() != schema.width) {
    fail("{}: its prototypes have width {}, and its features have width {}", schema.origin,
         schema.prototypes.cols(), schema.width);
  }
  check_values({.origin = schema.origin + ": prototypes"}, {.values = schema.prototypes});
}

/// The first row of each group and class, standing for the others.
Roles thinned(const Support& support) {
  Roles roles;
  const auto cell = [&](std::size_t i) {
    return std::pair(support.groups.of_row[i], support.labels[i]);
  };
  for (const std::size_t i : support.order) {
    if (roles.ranked.empty() || cell(i) != cell(roles.ranked.back())) {
      roles.ranked.push_back(i);
      roles.shares.push_back(0);
    }
    ++roles.shares.back();
  }
  roles.training = roles.ranked;
  return roles;
}

template <class Trains>
Roles parted(const Support& support, const Trains& trains) {
  Roles roles;
  for (const std::size_t i : support.order)
    (trains(i) ? roles.training : roles.ranked).push_back(i);
  roles.shares.assign(roles.ranked.size(), 1);
  return roles;
}

Roles halved(const Support& support, Guarantee guarantee) {
  const auto turns = group_turns(support, guarantee);
  return parted(support, [&](std::size_t i) { return turns[i] % 2 == 1; });
}

Sources support_sources(const Schema& schema, const Rows& rows, std::size_t classes,
                        const FitOptions& options) {
  const bool site_aware =
      options.solver == Solver::ensemble && options.combine == Combine::site_aware;
  if (!is_by_source(options.guarantee) && !(site_aware && names_a_source(rows))) return {};
  Sources sources(schema, rows);
  if (sources.names.size() * classes > limits::sources_by_classes) {
    fail("{}: {} sources x {} classes pass the limit of {}", schema.origin, sources.names.size(),
         classes, limits::sources_by_classes);
  }
  return sources;
}

}  // namespace

FitOptions resolve_options(const Schema& schema, std::size_t rows, FitOptions options) {
  options.validate();
  if (schema.content != Content::features) {
    if (options.solver || options.procedure == Procedure::full) {
      fail("{}: it holds {}, which take split conformal and no solver; solvers need features",
           schema.origin, name_of(schema.content));
    }
    options.procedure = Procedure::split;
    return options;
  }
  const bool exact = options.procedure == Procedure::full ||
                     suits_ridge(options.procedure ? (rows + 1) / 2 : rows, schema.width);
  const Solver solver = options.solver.value_or(exact ? Solver::ridge : Solver::landmark_ridge);
  if (rule_for(solver).needs_prototypes && schema.prototypes.empty()) {
    fail(
        "{}: the {} solver needs text prototypes. Give --prompts or a `prototypes` array, or use "
        "ridge or simpleshot, which need none",
        schema.origin, name_of(solver));
  }
  options.solver = solver;
  options.procedure = rule_for(solver).trains
                          ? options.procedure.value_or(default_procedure(solver))
                          : Procedure::split;
  return options;
}

Procedure default_procedure(Solver solver) {
  const SolverRule& rule = rule_for(solver);
  const bool slow = rule.probe && rule.probe->steps > 0;
  return !rule.trains || rule.split_only || slow ? Procedure::split : Procedure::full;
}

bool uses_prototypes(const FitOptions& options) {
  return options.solver && options.solver != Solver::ensemble &&
         options.solver != Solver::landmark_ridge;
}

bool uses_logit_scale(const Schema& schema, const FitOptions& options) {
  if (!uses_prototypes(options)) return false;
  return !schema.prototypes.empty() || options.solver == Solver::simpleshot;
}

void check_support(const Schema& schema, std::size_t rows, const FitOptions& given) {
  const FitOptions options = resolve_options(schema, rows, given);
  if (rows == 0) fail("{}: it has no rows", schema.origin);
  if (schema.width == 0 || schema.width > limits::width) {
    fail("{}: its width is {}; the limits are 1 and {}", schema.origin, schema.width,
         limits::width);
  }
  check_prototypes(schema);
  if (uses_logit_scale(schema, options)) check_logit_scale(schema);
  if (options.solver) {
    const bool halved = options.procedure == Procedure::split;
    rule_for(*options.solver).check_size(schema, halved ? rows / 2 : rows);
  }
  std::size_t most = options.solver ? limits::feature_support_rows : limits::rows;
  if (options.solver == Solver::landmark_ridge) most = limits::landmark_ridge_rows;
  if (rows > most) {
    fail(
        "{}: {} rows pass the limit of {} for a support of {}. Use {}a random sample of the groups",
        schema.origin, rows, most, name_of(schema.content),
        rows <= limits::landmark_ridge_rows ? "--solver landmark-ridge, or " : "");
  }
}

std::vector<std::size_t> random_order(const Rows& rows, std::span<const std::int32_t> labels,
                                      std::uint64_t seed) {
  std::vector<std::uint64_t> keys(rows.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = random_bits(rows.values.row(i), seed, Purpose::order);
  }
  auto order = every_index(keys.size());
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return std::pair(keys[i], labels[i]); });
  return order;
}

void check_every_row(const Schema& schema, const Rows& rows) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows.readable(i)) fail("{}: {}", locate(schema, rows, i), rows.problems[i]);
  }
  check_values(schema, rows);
}

Support::Support(const Dataset& dataset, const FitOptions& options,
                 std::span<const std::string> more_classes) {
  const auto& [schema, rows] = dataset;
  check_shape(schema, rows);
  check_support(schema, rows.size(), options);
  classes = support_classes(schema, rows);
  const NameIndex own_classes(classes);
  std::ranges::copy_if(more_classes, std::back_inserter(classes),
                       [&](const auto& name) { return !own_classes.find(name); });
  columns = grade_order(schema, classes, options);
  if (!columns.empty()) classes = pick(classes, columns);
  labels = label_indices(schema, rows, classes);
  options.alpha.resolve(classes);
  sources = support_sources(schema, rows, classes.size(), options);
  check_every_row(schema, rows);

  order = random_order(rows, labels, options.seed);
  // Equal probabilities, such as shares of a vote, do not make two images the same.
  const auto features =
      schema.content == Content::features ? rows.values.view() : MatrixView<float>{};
  sketches = Sketches::of(features);
  groups = find_groups(options.ignore_groups ? std::span<const std::string>() : rows.groups,
                       features, Sketches(sketches, features.cols), order,
                       options.solver == Solver::landmark_ridge && rows.size() > limits::ridge_rows
                           ? Copies::nearly_all_near
                           : Copies::near);
  if (groups.count < 2) {
    fail("{}: all its rows are one group{}, which says nothing about a new patient or slide",
         schema.origin, groups.joined_rows > 0 ? " once duplicates are joined" : "");
  }

  std::vector<std::int32_t> group_class(groups.count, -1);
  for (const std::size_t i : order) {
    if (group_class[groups.of_row[i]] < 0) group_class[groups.of_row[i]] = labels[i];
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    const std::int32_t leading = group_class[groups.of_row[i]];
    return std::tuple(leading, groups.of_row[i], labels[i] != leading, labels[i]);
  });
}

void check_sources(const Schema& schema, const Rows& rows, const FitOptions& options) {
  support_sources(schema, rows, 1, options);
}

std::vector<std::string> support_classes(const Schema& schema, const Rows& rows) {
  std::vector<std::string> classes = class_names(schema, rows);
  const auto labels = label_indices(schema, rows, classes);
  if (std::ranges::min(labels) == std::ranges::max(labels)) {
    fail("{}: it has only one class, '{}'; a support needs at least two", schema.origin,
         classes[labels[0]]);
  }
  if (labels.size() * classes.size() > limits::support_rows_by_classes) {
    fail("{}: {} rows x {} classes pass the limit of {}", schema.origin, labels.size(),
         classes.size(), limits::support_rows_by_classes);
  }
  return classes;
}

std::vector<std::size_t> grade_order(const Schema& schema, std::span<const std::string> classes,
                                     const FitOptions& options) {
  if (options.ordered.empty()) return {};
  const NameIndex index(classes);
  std::vector<std::size_t> order;
  std::vector<std::string> omitted(classes.begin(), classes.end());
  for (const std::string& grade : options.ordered) {
    const auto found = index.find(grade);
    if (!found) {
      fail("{}: --ordered names the unknown class {:?}; the classes are {}", schema.origin, grade,
           listed(classes));
    }
    if (std::erase(omitted, classes[*found]) == 0)
      fail<OptionError>("--ordered repeats the class {:?}; name each once", grade);
    order.push_back(static_cast<std::size_t>(*found));
  }
  if (!omitted.empty())
    fail("{}: --ordered omits {}; it must name every class", schema.origin, listed(omitted));
  return order;
}

std::vector<std::size_t> group_turns(const Support& support, Guarantee guarantee) {
  const auto& [source_names, source_of] = support.sources;
  const Pools pools(guarantee, support.classes.size(), source_names.size());
  // A group goes with its first row.
  std::vector<std::size_t> of_group(support.groups.count);
  for (const std::size_t i : support.order | std::views::reverse) {
    of_group[support.groups.of_row[i]] =
        pools.of(support.labels[i], source_of.empty() ? 0 : source_of[i]);
  }
  std::vector<std::size_t> seen(pools.count());
  for (std::size_t& pool_then_turn : of_group) pool_then_turn = seen[pool_then_turn]++;
  std::vector<std::size_t> turns;
  turns.reserve(support.labels.size());
  for (const std::int32_t group : support.groups.of_row) turns.push_back(of_group[group]);
  return turns;
}

Roles assign_roles(const Support& support, const FitOptions& options) {
  if (!options.solver || !rule_for(*options.solver).trains) {
    return parted(support, [](std::size_t) { return false; });
  }
  if (options.procedure == Procedure::split) return halved(support, options.guarantee);
  if (!rule_for(*options.solver).leaves_groups_out) return thinned(support);
  return both_roles(support);
}

Roles both_roles(const Support& support) {
  return {support.order, support.order, std::vector<std::int32_t>(support.order.size(), 1)};
}

Roles roles_as_given(const Dataset& dataset, const Support& support, std::size_t training_rows) {
  const auto& group_of = support.groups.of_row;
  const std::set<std::int32_t> trained(group_of.data(), group_of.data() + training_rows);
  for (std::size_t i = training_rows; i < group_of.size(); ++i) {
    if (!trained.contains(group_of[i])) continue;
    fail(
        "{}: calibration row {} (counting from 0) is, copies or shares a group with a training "
        "row. A model looks too good on rows that it was fitted on, so the sets would be too small",
        dataset.schema.origin, i - training_rows);
  }
  return parted(support, [&](std::size_t i) { return i < training_rows; });
}

}  // namespace coverset
