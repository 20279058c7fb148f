#include "fitting/support.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/draws.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/bags.h"
#include "coverset/limits.h"
#include "coverset/predictor.h"
#include "data/classes.h"
#include "data/outcomes.h"
#include "data/rows.h"
#include "fitting/findings.h"
#include "fitting/resolve.h"
#include "grouping/sketches.h"
#include "grouping/unnamed_patients.h"
#include "solvers/solver.h"

namespace coverset {
namespace {

Sources support_sources(const Schema& schema, const Rows& rows, std::size_t classes,
                        const FitOptions& options) {
  const bool site_aware =
      rule_for(options).combines_experts && options.combine == Combine::site_aware;
  if (!is_by_source(options.guarantee) && !(site_aware && names_a_source(rows))) return {};
  Sources sources(schema, rows);
  if (sources.names.size() * classes > limits::sources_by_classes) {
    fail("{}: {} sources x {} classes exceed the limit of {}", schema.origin, sources.names.size(),
         classes, limits::sources_by_classes);
  }
  return sources;
}

/// Such a class's decision could not be told from one that sends the row to review.
void check_no_class_named_review(const Schema& schema, std::span<const std::string> classes) {
  const auto found = std::ranges::find(classes, review_name, folded);
  if (found == classes.end()) return;
  fail(
      "{}: a class is named {}, which is the decision that sends a row to review. Give the class "
      "another name",
      schema.origin, *found);
}

/// Equal counts are the mark of a support that was collected class by class.
void check_natural_mix(const Schema& schema, const Rows& rows, std::span<const std::int32_t> labels,
                       const Outcomes& outcomes, const FitOptions& options) {
  if (!options.max_error || options.random_sample) return;
  const auto check = [&](std::span<const std::int32_t> of_row, std::string_view kind) {
    std::map<std::int32_t, std::size_t> row_counts;
    std::map<std::int32_t, std::size_t> group_counts;
    std::set<std::pair<std::int32_t, std::string_view>> seen;
    for (std::size_t i = 0; i < of_row.size(); ++i) {
      ++row_counts[of_row[i]];
      if (group_of(rows, i).empty() || seen.emplace(of_row[i], rows.groups[i]).second)
        ++group_counts[of_row[i]];
    }
    for (const auto& [counts, unit] : {std::pair(row_counts, "rows"), {group_counts, "groups"}}) {
      const auto [least, most] = std::ranges::minmax(counts | std::views::values);
      if (least < most || counts.size() < 2) continue;
      fail(
          "{}: every {} has {} {}, and equal counts are unlikely in a random sample. ‹max_error› "
          "needs labelled rows that are drawn like the new ones, prevalence included, such as "
          "consecutive cases. Without it, each class keeps its miss rate at any prevalence. If the "
          "rows are such a sample, and the counts are equal by chance, give ‹random_sample›",
          schema.origin, kind, least, unit);
    }
  };
  check(labels, "class");
  if (!outcomes.empty()) check(labels_for(labels, outcomes), "outcome");
}

/// Groups are numbered by their first row in `order`, so large ones tend to come first. The least
/// of m uniform draws, u, is made uniform again as 1 - (1 - u)^m.
void shuffle_groups(const Rows& rows, std::span<const std::size_t> order, std::uint64_t seed,
                    Grouping& groups) {
  std::vector<double> sizes(groups.count);
  for (const std::int32_t group : groups.of_row) ++sizes[group];
  std::vector<double> keys;
  for (const std::size_t i : order) {
    if (std::cmp_less(groups.of_row[i], keys.size())) continue;
    const auto bits = random_bits(rows.values.row(i), seed, Purpose::order) >> 11;
    keys.push_back(-sizes[keys.size()] * std::log1p(-0x1p-53 * static_cast<double>(bits)));
  }
  const std::vector<std::size_t> numbers = order_by(order_by(keys));
  for (std::int32_t& group : groups.of_row) group = static_cast<std::int32_t>(numbers[group]);
}

Copies copies_sought(std::size_t rows, const FitOptions& options) {
  return rule_for(options).for_large_supports && rows > limits::ridge_rows ? Copies::nearly_all_near
                                                                           : Copies::near;
}

void check_scales_within(const Schema& schema, const Rows& rows, std::size_t first,
                         std::size_t width) {
  constexpr double drowning = 100;
  std::vector<double> squares(width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto block = rows.values.row(i).subspan(first, width);
    const double length = squared_length(block);
    for (std::size_t k = 0; const double value : block) squares[k++] += value * value / length;
  }
  const auto largest = static_cast<std::size_t>(index_of_largest(std::span(squares)));
  const double others = static_cast<double>(rows.size()) - squares[largest];
  if (squares[largest] <= drowning * others) return;
  const auto& names = schema.provenance.columns;
  fail(
      "{}: its {} is over {} times as large as all the others{} together, so the others would have "
      "no effect. Standardise the columns, or leave it out with ‹feature_columns›",
      schema.origin,
      names.size() == schema.width ? fmt::format("column `{}`", names[first + largest])
                                   : fmt::format("column {} (counting from 0)", first + largest),
      std::sqrt(drowning), schema.blocks.empty() ? "" : " of its block");
}

}  // namespace

void check_scales(const Schema& schema, const Rows& rows) {
  if (schema.content != Content::features) return;
  for (std::size_t first = 0;
       const std::size_t width : blocks_or_whole(schema.blocks, schema.width)) {
    if (width > 1) check_scales_within(schema, rows, first, width);
    first += width;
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

Support::Support(const Dataset& dataset, const FitOptions& options,
                 std::span<const std::string> more_classes) {
  const auto& [schema, rows] = dataset;
  check_shape(schema, rows);
  check_support(schema, rows.size(), options);
  check_all_told(schema, rows, options);
  const bool has_findings = are_findings(schema, rows);
  check_options_for_labels(schema, has_findings, options);
  classes = support_labels(schema, rows);
  const NameIndex labelled(classes);
  std::ranges::copy_if(more_classes, std::back_inserter(classes),
                       [&](const auto& name) { return !labelled.find(name); });
  columns = grade_order(schema, classes, options);
  if (!columns.empty()) classes = pick(classes, columns);
  if (!has_findings) check_no_class_named_review(schema, classes);
  if (has_findings) {
    findings = std::exchange(classes, classes_of_findings(classes));
    marks = marks_of(schema, rows, findings);
  }
  labels =
      has_findings ? std::vector<std::int32_t>(rows.size()) : label_indices(schema, rows, classes);
  outcomes = find_outcomes(schema.origin, classes, options);
  options.alpha.resolve(classes, outcomes);
  check_natural_mix(schema, rows, labels, outcomes, options);
  sources = support_sources(schema, rows, classes.size(), options);
  check_every_row(schema, rows, has_findings);
  check_scales(schema, rows);
  if (!options.ignore_groups) check_names_for_patients(schema, rows);

  order = random_order(rows, labels, options.seed);
  // Equal probabilities, such as shares of a vote, do not make two images the same.
  const auto features =
      schema.content == Content::features ? rows.values.view() : MatrixView<float>{};
  sketches = Sketches::of(features, schema.blocks);
  const auto names = options.ignore_groups ? std::span<const std::string>() : rows.groups;
  groups =
      find_groups({names, rows.copy_of, rows.sources, labels, features, sketches, schema.blocks},
                  order, copies_sought(rows.size(), options));
  if (groups.count < 2) {
    fail(
        "{}: all its rows are one group{}, which says nothing about a new patient or slide. Add "
        "rows from other patients or slides",
        schema.origin, groups.joined_rows > 0 ? " once duplicates are joined" : "");
  }

  own_classes = labels;
  for (std::int32_t& label : labels) label = outcomes.ranked_as(label);
  shuffle_groups(rows, order, options.seed, groups);
  std::vector<std::int32_t> group_class(groups.count, -1);
  for (const std::size_t i : order) {
    if (group_class[groups.of_row[i]] < 0) group_class[groups.of_row[i]] = labels[i];
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    const std::int32_t leading = group_class[groups.of_row[i]];
    return std::tuple(leading, groups.of_row[i], labels[i] != leading, labels[i]);
  });
}

void Support::leave_out(const std::vector<bool>& rows) {
  std::vector<std::int32_t> numbers(groups.count);
  for (const std::size_t i : order) {
    if (rows[i]) numbers[groups.of_row[i]] = Grouping::left_out;
  }
  groups.count = 0;
  for (std::int32_t& number : numbers) {
    if (number != Grouping::left_out) number = static_cast<std::int32_t>(groups.count++);
  }
  for (std::int32_t& group : groups.of_row) group = numbers[group];
  std::erase_if(order, [&](std::size_t i) { return groups.of_row[i] == Grouping::left_out; });
}

std::size_t Support::add_train_only(const Dataset& all, const FitOptions& options) {
  const auto& [schema, rows] = all;
  const std::size_t own = labels.size();
  if (findings.empty()) own_classes = label_indices(schema, rows, classes);
  own_classes.resize(rows.size());
  if (!findings.empty()) marks = marks_of(schema, rows, findings);
  for (std::size_t i = own; i < rows.size(); ++i)
    labels.push_back(outcomes.ranked_as(own_classes[i]));

  // The two may be of different sites, whose images would otherwise pass for clusters of copies.
  std::vector<std::string> sites = rows.sources;
  sites.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) sites[i] += i < own ? " support" : " train";
  sketches = Sketches::of(rows.values, schema.blocks);
  const auto names = options.ignore_groups ? std::span<const std::string>() : rows.groups;
  const std::vector<std::size_t> all_order = random_order(rows, own_classes, options.seed);
  const Grouping both =
      find_groups({names, rows.copy_of, sites, own_classes, rows.values, sketches, schema.blocks},
                  all_order, copies_sought(rows.size(), options));
  const std::set<std::int32_t> calibrating(both.of_row.data(), both.of_row.data() + own);
  groups.of_row.resize(rows.size(), Grouping::left_out);
  for (const std::size_t i : all_order) {
    if (calibrating.contains(both.of_row[i])) continue;
    groups.of_row[i] = static_cast<std::int32_t>(groups.count + train_only.size());
    train_only.push_back(i);
  }
  std::ranges::stable_sort(train_only, {}, [&](std::size_t i) { return labels[i]; });
  return rows.size() - own - train_only.size();
}

Dataset support_bags(RowSource& rows, const FitOptions& options) {
  Dataset bags = pool_rows(rows, options);
  auto filled = every_index(bags.rows.size());
  std::erase_if(filled, [&](std::size_t i) {
    return !bags.rows.readable(i) && bags.rows.problems[i] == no_tissue;
  });
  if (filled.size() < bags.rows.size()) bags.rows = select(bags.rows, filled);
  return bags;
}

Dataset support_bags(const Dataset& rows, const FitOptions& options) {
  DatasetSource source(rows);
  return support_bags(source, options);
}

void check_sources(const Schema& schema, const Rows& rows, const FitOptions& options) {
  support_sources(schema, rows, 1, options);
}

void check_all_told(const Schema& schema, const Rows& rows, const FitOptions& options) {
  const auto first = std::ranges::find_if(rows.labels, says_cannot_tell);
  if (first == rows.labels.end() || options.cannot_tell == CannotTell::as_class) return;
  fail(
      "{}: its label is `{}`, as for {} of the {} rows. Such images tend to be the hard ones, so "
      "sets that are fitted without them miss more often than they promise. Resolve them by a "
      "second reader or the patients' records, or keep them as a class with ‹cannot_tell=class›. "
      "With ‹cannot_tell=leave-out›, the promise is only for images that could be labelled",
      locate(schema, rows, static_cast<std::size_t>(first - rows.labels.begin())), *first,
      std::ranges::count_if(rows.labels, says_cannot_tell), rows.labels.size());
}

std::vector<std::string> support_classes(const Schema& schema, const Rows& rows) {
  std::vector<std::string> classes = class_names(schema, rows);
  const auto labels = label_indices(schema, rows, classes);
  if (std::ranges::min(labels) == std::ranges::max(labels)) {
    fail("{}: it has only one class, '{}'; a support set needs at least two", schema.origin,
         classes[labels[0]]);
  }
  if (labels.size() * classes.size() > limits::support_rows_by_classes) {
    fail("{}: {} rows x {} classes exceed the limit of {}", schema.origin, labels.size(),
         classes.size(), limits::support_rows_by_classes);
  }
  return classes;
}

std::vector<std::string> support_labels(const Schema& schema, const Rows& rows) {
  if (!are_findings(schema, rows)) return support_classes(schema, rows);
  std::vector<std::string> findings = class_names(schema, rows);
  if (findings.size() < 2) {
    fail(
        "{}: it has fewer than two findings. For one, label each row as having it or not, which "
        "are two classes",
        schema.origin);
  }
  if (2 * findings.size() > limits::classes ||
      2 * findings.size() * rows.labels.size() > limits::support_rows_by_classes) {
    fail("{}: {} rows of {} findings exceed the limits of {} findings and {} rows x findings",
         schema.origin, rows.labels.size(), findings.size(), limits::classes / 2,
         limits::support_rows_by_classes / 2);
  }
  const Matrix<float> marks = marks_of(schema, rows, findings);
  for (std::size_t k = 0; k < findings.size(); ++k) {
    std::size_t i = 0;
    while (i < marks.rows() && marks(i, k) == mark::uncertain) ++i;
    if (i == marks.rows())
      fail("{}: no row says whether it has the finding {}", schema.origin, findings[k]);
  }
  return findings;
}

void check_classes(const Schema& schema, const Rows& rows, std::vector<std::string> classes,
                   const FitOptions& options) {
  check_options_for_labels(schema, are_findings(schema, rows), options);
  if (are_findings(schema, rows)) {
    classes = classes_of_findings(classes);
    options.alpha.resolve(classes, find_outcomes(schema.origin, classes, options));
    return;
  }
  check_no_class_named_review(schema, classes);
  if (const auto order = grade_order(schema, classes, options); !order.empty())
    classes = pick(classes, order);
  const Outcomes outcomes = find_outcomes(schema.origin, classes, options);
  options.alpha.resolve(classes, outcomes);
  check_natural_mix(schema, rows, label_indices(schema, rows, classes), outcomes, options);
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
      fail("{}: ‹ordered› names the unknown class {:?}; the classes are {}", schema.origin, grade,
           listed_for(grade, classes));
    }
    if (std::erase(omitted, classes[*found]) == 0)
      fail<OptionError>("‹ordered› repeats the class {:?}; name each once", grade);
    order.push_back(static_cast<std::size_t>(*found));
  }
  if (!omitted.empty())
    fail("{}: ‹ordered› omits {}; it must name every class", schema.origin, listed(omitted));
  return order;
}

}  // namespace coverset
