#include "compare/cautions.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "conformal/reference.h"

namespace coverset {
namespace {

/// The fewest rows or groups that any label is ranked against, if the whole support calibrates.
std::size_t least_ranked(const Draw& draw, Guarantee guarantee, Count count) {
  const auto& [schema, rows] = draw.support;
  RankedRows ranked{
      label_indices(schema, rows, schema.classes), {}, std::vector<std::int32_t>(rows.size(), 1)};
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
        "at {} shots, a label is ranked against only {} {}, and alpha {} needs {:.0f} to rule it "
        "out, so it is in every set. {}",
        options.shots[job->shots], ranked, for_groups ? "groups" : "rows", alpha,
        rows_needed(alpha),
        for_groups ? "--count images gives smaller sets with approximate coverage. --ignore-groups "
                     "treats rows as independent, as papers do, and says nothing about new groups"
                   : "More shots, a larger alpha or --smooth would mend that");
  }
  return std::nullopt;
}

bool is_balanced(const TestPart& test, std::size_t classes) {
  std::vector<double> rows(classes);
  for (const std::int32_t label : test.labels) ++rows[label];
  return std::ranges::max(rows) <= 1.25 * std::ranges::min(rows);
}

}  // namespace

std::vector<std::string> cautions_for(const Plan& plan, const Pool& pool) {
  const std::vector<Draw> draws = pool.draw(plan.options.seed, plan.options.shots);
  const std::string& origin = pool.schema().origin;
  std::vector<std::string> cautions = pool.warnings;
  if (const auto text = shortage(plan, draws)) cautions.push_back(origin + ": " + *text);
  const TestPart& test = *draws[0].test;
  if (pool.has_fixed_test() && plan.guarantee == Guarantee::marginal &&
      !is_balanced(test, pool.schema().classes.size())) {
    cautions.push_back(test.dataset.schema.origin +
                       ": its classes differ in size and a support's do not, so the marginal "
                       "guarantee does not apply to it. --guarantee class does");
  }
  return cautions;
}

}  // namespace coverset
