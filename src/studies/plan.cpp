#include "studies/plan.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/fail.h"
#include "coverset/predictor.h"
#include "data/outcomes.h"
#include "data/own_features.h"
#include "fitting/resolve.h"
#include "solvers/solver.h"

namespace coverset {
namespace {

/// The FCA paper makes sets from this many rows a class.
constexpr std::size_t least_shots_for_sets = 4;
/// The solvers of its Figure 3, after zero-shot.
constexpr std::array compared_solvers{
    Solver::simpleshot, Solver::tip_adapter, Solver::lp_plus_plus_free,
    Solver::zs_lp,      Solver::clap,        Solver::lp_plus_plus,
    Solver::ss_text};
constexpr std::array ablations{Solver::ss_text_lambda_tenth, Solver::ss_text_lambda_one,
                               Solver::ss_text_lambda_ten, Solver::ss_text_lambda_class};

bool suits(const Method& method, const Schema& schema) {
  if (schema.content != Content::features) return !rule_for(method.solver).trains;
  return !rule_for(method.solver).needs_prototypes() || !schema.prototypes.empty();
}

std::vector<std::string> suitable(std::vector<std::string> names,
                                  std::span<const TaskCapacity> capacities) {
  for (const TaskCapacity& task_capacity : capacities) {
    std::erase_if(
        names, [&](const auto& name) { return !suits(method_named(name), task_capacity.schema); });
  }
  return names;
}

/// The default solver, and the best that use the text alone or with the images.
std::vector<std::string> deployable_methods(std::span<const TaskCapacity> capacities) {
  auto names = suitable({"ridge", "fca", "scp"}, capacities);
  if (names == std::vector<std::string>{"ridge"}) names.emplace_back("simpleshot");
  return names;
}

/// Doubling from the fewest rows that can rule a label out, as far as the data goes.
std::vector<std::size_t> useful_shots(const CompareOptions& options, std::size_t most) {
  const double needed = std::ceil(1 / std::ranges::max(options.alphas) - 1e-9);
  const bool by_class = options.guarantee == Guarantee::per_class && !options.smooth;
  const auto first = static_cast<std::size_t>(
      std::clamp<double>(by_class ? needed : 0, least_shots_for_sets, limits::rows));
  std::vector<std::size_t> shots;
  for (std::size_t count = first; count <= most && shots.size() < 4; count *= 2)
    shots.push_back(count);
  if (shots.empty()) shots.push_back(std::max<std::size_t>(most, 1));
  return shots;
}

template <class T>
void fill(std::vector<T>& list, std::vector<T> choice) {
  if (list.empty()) list = std::move(choice);
}

CompareOptions resolved(CompareOptions options, std::span<const TaskCapacity> capacities) {
  if (options.protocol) {
    std::vector<std::string> methods{"scp", "adapt+scp", "fca"};
    if (std::ranges::none_of(capacities, [](const auto& x) { return x.schema.blocks.empty(); }))
      methods.emplace_back("ridge");
    fill(options.methods, std::move(methods));
    fill(options.shots, {1, 2, 4, 8, 16});
    fill(options.scores, {Score::lac, Score::aps, Score::raps});
    fill(options.alphas, {0.1, 0.05});
  }
  options.guarantee =
      options.guarantee.value_or(options.protocol ? Guarantee::marginal : Guarantee::per_class);
  fill(options.methods, deployable_methods(capacities));
  fill(options.methods, {"ridge"});  // So that the refusal names a cause.
  fill(options.scores, {Score::lac});
  fill(options.alphas, {Alpha{}.overall});
  std::size_t most = limits::rows;
  for (const TaskCapacity& task_capacity : capacities) {
    most = std::min({most, task_capacity.capacity.shots,
                     limits::ridge_rows / task_capacity.schema.classes.size()});
  }
  fill(options.shots, useful_shots(options, most));
  std::ranges::sort(options.shots);
  for (std::string& name : options.methods) name = method_named(name).name;
  return options;
}

void check_input(const CompareOptions& options, const TaskCapacity& task_capacity,
                 std::span<const TaskCapacity> all) {
  const Schema& schema = task_capacity.schema;
  std::vector<std::string> unsuited = options.methods;
  std::erase_if(unsuited, [&](const auto& name) { return suits(method_named(name), schema); });
  const bool lacks_text = schema.content != Content::features || schema.prototypes.empty();
  if (options.protocol && lacks_text) unsuited = {"‹protocol=fca›"_marked};
  if (unsuited.empty()) return;

  auto others = suitable(options.methods, all);
  fill(others, deployable_methods(all));
  const std::string instead =
      others.empty() ? "compare it on its own"
                     : fmt::format("ask for ‹methods={}›{}"_marked, fmt::join(others, ","),
                                   options.protocol ? " with no protocol" : "");
  const std::string_view need = unsuited.size() == 1 ? "needs" : "need";
  if (schema.content != Content::features) {
    fail("{}: it holds {}, and {} {} features. Give those, or {}", schema.origin,
         name_of(schema.content), fmt::join(unsuited, ", "), need, instead);
  }
  fail("{}: it has no text prototypes, which {} {}. Give ‹prompts› or a `prototypes` array, or {}",
       schema.origin, fmt::join(unsuited, ", "), need, instead);
}

void check_shots(const CompareOptions& options, std::span<const TaskCapacity> capacities) {
  const TaskCapacity& least = *std::ranges::min_element(
      capacities, {}, [](const TaskCapacity& one) { return one.capacity.shots; });
  const auto& [most, cause, rows] = least.capacity;
  if (most == 0) {
    fail("{}: no support set can be drawn: {}. Label more of that class{}", least.schema.origin,
         cause, rows > 0 ? ", or give ‹test›"_marked : "");
  }
  if (options.shots.back() <= most) return;
  fail("{}: {} shots cannot be drawn: {}. The most that works is ‹shots={}›", least.schema.origin,
       options.shots.back(), cause, most);
}

void check_size(const Method& method, const CompareOptions& options, const Schema& schema) {
  if (!method.takes_inner_layers && own_width(schema) > 0)
    return check_size(method, options, own_schema(schema));
  if (schema.width > method.widest) {
    fail("{}: its width is {}, and {} takes at most {}", schema.origin, schema.width, method.name,
         method.widest);
  }
  const std::size_t classes = schema.classes.size();
  const FitOptions fit = options_for(method, schema, options, Score::lac, 0);
  check_support(schema, classes, fit);
  const auto works = [&](std::size_t shots) {
    try {
      check_support(schema, shots * classes, fit);
    } catch (const InputError&) {
      return false;
    }
    return shots * classes * classes <= limits::support_rows_by_classes;
  };
  const std::size_t asked = options.shots.back();
  if (works(asked)) return;
  const auto fewer = std::views::iota(std::size_t{1}, asked);
  fail(
      "{}: {} shots of {} classes make a support set that is too large for {}. The most that works "
      "is ‹shots={}›",
      schema.origin, asked, classes, method.name,
      std::ranges::partition_point(fewer, works) - fewer.begin());
}

}  // namespace

Plan::Plan(std::span<const TaskCapacity> capacities, CompareOptions given)
    : options(resolved(std::move(given), capacities)),
      guarantee(options.guarantee.value_or(Guarantee::per_class)) {
  for (const TaskCapacity& task_capacity : capacities) {
    check_input(options, task_capacity, capacities);
    find_outcomes(task_capacity.schema.origin, task_capacity.schema.classes,
                  {.outcomes = options.outcomes});
  }
  check_shots(options, capacities);
  for (const std::string& name : options.methods) {
    const Method& method = methods.emplace_back(method_named(name));
    for (const TaskCapacity& task_capacity : capacities)
      check_size(method, options, task_capacity.schema);
  }

  for (std::size_t k = 0; k < options.shots.size(); ++k) {
    if (options.protocol) {
      jobs.push_back({.shots = k, .solver = Solver::zero_shot});
      for (const Solver solver : compared_solvers) jobs.push_back({.shots = k, .solver = solver});
      for (const Solver solver : ablations) jobs.push_back({.shots = k, .solver = solver});
      if (options.shots[k] < std::min(least_shots_for_sets, options.shots.back())) continue;
      timed_shots.push_back(k);
    }
    for (const Method& method : methods) {
      if (method.splits_support && options.shots[k] < 2) {
        fail<OptionError>(
            "{} trains on some of the support set and calibrates on the rest, so the fewest shots "
            "that work are 2",
            method.name);
      }
      for (const Score score : options.scores) jobs.push_back({k, &method, score});
    }
  }
  if (!options.protocol) return;
  timed_solvers.assign(compared_solvers.begin(), compared_solvers.end());
  for (const Solver solver : timed_solvers) {
    for (const TaskCapacity& task_capacity : capacities)
      check_size(method_named(name_of(solver)), options, task_capacity.schema);
  }
  // The paper's Figure 4 shows FCA. Without that, the last method stands in.
  for (const Job& job : jobs) {
    if (!job.method || job.shots + 1 < options.shots.size() || job.score != options.scores[0])
      continue;
    if (!detailed || detailed->method->name != "fca") detailed = &job;
  }
}

}  // namespace coverset
