#include "studies/cautions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "conformal/confidence.h"
#include "conformal/reference.h"
#include "data/classes.h"

namespace coverset {
namespace {

/// The fewest rows or groups that any label is ranked against, if the whole support calibrates.
std::size_t least_ranked(const Draw& draw, Guarantee guarantee, Count count) {
  const auto& [schema, rows] = draw.support;
  RankedRows ranked{label_indices(schema, rows, schema.classes), {}};
  for (const std::string& number : rows.groups) ranked.groups.push_back(std::stoi(number));
  return std::ranges::min(Reference(ranked, schema.classes.size(), guarantee, count).sizes);
}

std::optional<std::string> shortage(const Plan& plan, std::span<const Draw> draws) {
  const CompareOptions& options = plan.options;
  const double alpha = std::ranges::min(options.alphas);
  for (auto job = plan.jobs.rbegin(); job != plan.jobs.rend() && !options.smooth; ++job) {
    if (!job->method) continue;
    const std::size_t ranked = least_ranked(draws[job->shots], plan.guarantee, options.count);
    if (static_cast<double>(ranked) >= rows_needed(alpha)) continue;
    const bool for_groups = ranked < least_ranked(draws[job->shots], plan.guarantee, Count::images);
    return fmt::format(
        "at {} shots (labelled rows per class) or fewer, some label is in every set: alpha {} "
        "needs {:.0f} {} to rule one out, and it has {}. {}",
        options.shots[job->shots], alpha, rows_needed(alpha), for_groups ? "groups" : "rows",
        ranked,
        for_groups
            ? "‹count=images› gives smaller sets with approximate coverage. ‹ignore_groups› "
              "treats rows as independent, as papers do, and says nothing about new groups"_marked
            : "More shots, a larger alpha or ‹smooth› would fix that"_marked);
  }
  return std::nullopt;
}

std::optional<std::string> thinning(const Plan& plan, const Draw& draw) {
  std::vector<std::string> names;
  for (const Method& method : plan.methods) {
    if (method.procedure == Procedure::full && !rule_for(method.solver).leaves_groups_out)
      names.push_back(method.name);
  }
  const Rows& rows = draw.support.rows;
  std::set<std::pair<std::string, std::string>> cells;
  for (std::size_t i = 0; i < rows.size(); ++i) cells.emplace(rows.groups[i], rows.labels[i]);
  if (names.empty() || 4 * cells.size() > 3 * rows.size()) return std::nullopt;
  return fmt::format("{} can use only one row per group and class: {} of the {} at {} shots",
                     fmt::join(names, ", "), cells.size(), rows.size(), plan.options.shots.back());
}

bool is_balanced(const TestPart& test, std::size_t classes) {
  std::vector<double> rows(classes);
  for (const std::int32_t label : test.labels) ++rows[label];
  return std::ranges::max(rows) <= 1.25 * std::ranges::min(rows);
}

}  // namespace

std::vector<std::string> cautions_for(const Plan& plan, const Population& population) {
  const std::vector<Draw> draws = population.draw(plan.options.seed, plan.options.shots);
  const std::string& origin = population.schema().origin;
  std::vector<std::string> cautions = population.warnings;
  if (const auto text = shortage(plan, draws)) cautions.push_back(origin + ": " + *text);
  if (const auto text = thinning(plan, draws.back())) cautions.push_back(origin + ": " + *text);
  const TestPart& test = *draws[0].test;
  if (population.has_fixed_test() && plan.guarantee == Guarantee::marginal &&
      !is_balanced(test, population.schema().classes.size())) {
    cautions.push_back(
        test.dataset.schema.origin +
        ": its classes differ in size and those of the drawn support sets do not, "
        "so the marginal guarantee does not apply to it. ‹guarantee=class› does"_marked);
  }
  return cautions;
}

std::optional<std::string> describe_balance(const CompareOptions& resolved) {
  if (resolved.protocol == Protocol::ce_vits || resolved.guarantee != Guarantee::marginal)
    return std::nullopt;
  return "The marginal guarantee needs a random sample, and these support sets have the same "
         "number of rows in each class. With very few, full conformal can miss the target either "
         "way.";
}

}  // namespace coverset
