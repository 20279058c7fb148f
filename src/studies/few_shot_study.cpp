// Methods side by side, on supports of a few rows a class.
#include "base/fail.h"
#include "base/pipeline.h"
#include "base/vectors.h"
#include "coverset/threads.h"
#include "data/classes.h"
#include "data/own_features.h"
#include "grouping/groups.h"
#include "studies/cautions.h"
#include "studies/measure.h"
#include "studies/pairs.h"
#include "studies/results.h"
#include "studies/study.h"
#include "studies/timing.h"

namespace coverset {
namespace {

using Pairs = std::vector<std::optional<std::size_t>>;

/// For each task, the first of the earlier ones with its images. It then takes that one's order.
Pairs align(std::vector<Task>& tasks) {
  Pairs pairs(tasks.size());
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    for (std::size_t earlier = 0; earlier < t && !pairs[t]; ++earlier) {
      auto aligned = aligned_with(tasks[earlier], tasks[t]);
      if (!aligned) continue;
      tasks[t] = std::move(*aligned);
      pairs[t] = earlier;
    }
  }
  return pairs;
}

std::vector<Population> populations_of(std::vector<Task> tasks, const Pairs& pairs,
                                       const CompareOptions& options) {
  std::vector<Population> populations;
  populations.reserve(tasks.size());
  for (Task& task : tasks) {
    const auto earlier = pairs[populations.size()];
    populations.push_back(earlier ? Population(populations[*earlier], std::move(task))
                                  : Population(std::move(task), options.ignore_groups));
  }
  return populations;
}

std::vector<TaskCapacity> capacities_of(std::span<const Population> populations) {
  std::vector<TaskCapacity> capacities;
  for (const Population& population : populations)
    capacities.push_back({population.schema(), population.capacity()});
  return capacities;
}

/// One job on one draw.
struct Work {
  const Job* job = nullptr;
  std::shared_ptr<const std::vector<Draw>> draws;
  std::vector<Run> runs = {};
  Prediction prediction = {};

  const Draw& draw() const { return (*draws)[job->shots]; }
};

class FewShotStudy final : public Study {
 public:
  FewShotStudy(std::vector<Task> tasks, const CompareOptions& options)
      : pairs_(align(tasks)),
        populations_(populations_of(std::move(tasks), pairs_, options)),
        plan_(capacities_of(populations_), options) {}

  const CompareOptions& options() const override { return plan_.options; }
  std::vector<TaskSummary> tasks() const override;
  std::vector<MethodSummary> methods() const override;
  std::vector<std::string> warnings() const override;
  std::size_t runs() const override {
    return populations_.size() * plan_.options.seeds * runs_a_draw();
  }
  double seconds_a_draw() const override;
  Report run(std::size_t task, const Comparison::Sink& sink) const override;

 private:
  std::vector<Draw> draws(std::size_t task, std::size_t number) const {
    return populations_[task].draw(plan_.options.seed + number, plan_.options.shots);
  }

  Promise promise_of(const Method& method) const {
    const bool groups_repeat = std::ranges::any_of(populations_, [](const Population& population) {
      return population.groups() < population.rows();
    });
    const bool weakened = plan_.options.count == Count::images && groups_repeat;
    return weakened && method.promise == Promise::guaranteed ? Promise::approximate
                                                             : method.promise;
  }

  std::size_t runs_a_draw() const {
    std::size_t count = 0;
    for (const Job& job : plan_.jobs) count += job.method ? plan_.options.alphas.size() : 1;
    return count;
  }

  /// The solvers that are timed take the models' own features.
  std::vector<Draw> timed_draws(std::size_t task) const {
    std::vector<Draw> all = draws(task, 0);
    for (Draw& draw : all) {
      if (own_width(draw.support.schema) > 0) draw = on_own_features(draw);
    }
    return all;
  }

  void perform(std::size_t task, Work& work) const;

  Pairs pairs_;
  std::vector<Population> populations_;
  Plan plan_;
};

void FewShotStudy::perform(std::size_t task, Work& work) const {
  const Job& job = *work.job;
  std::optional<Draw> own;
  if (!(job.method && job.method->takes_inner_layers) && own_width(work.draw().support.schema) > 0)
    own = on_own_features(work.draw());
  const Draw& draw = own ? *own : work.draw();
  const CompareOptions& options = plan_.options;
  const std::string name = job.method ? job.method->name : std::string(name_of(job.solver));
  Run run{.task = task, .setting = {name, options.shots[job.shots]}, .seed = draw.seed};
  if (!job.method) {
    measure_accuracy(point_predictions(job.solver, draw, options.visual_weight), *draw.test,
                     draw.support.schema.classes.size(), work.runs.emplace_back(run));
    return;
  }
  try {
    work.prediction = job.method->run(
        draw, options_for(*job.method, draw.support.schema, options, job.score, draw.seed),
        {.smooth = options.smooth, .seed = draw.seed});
  } catch (const InputError& error) {
    fail("{} failed on the support set of {} shots with seed {}, drawn from {}", name,
         run.setting.shots, draw.seed, error.what());
  }
  for (const double alpha : options.alphas) {
    run.setting.sets = {job.score, alpha, plan_.guarantee, promise_of(*job.method)};
    measure_sets(work.prediction, *draw.test, alpha, work.runs.emplace_back(run));
  }
}

Report FewShotStudy::run(std::size_t task, const Comparison::Sink& sink) const {
  // Draw by draw, so that a run that is cut short still compares every method.
  std::size_t started = 0;
  std::shared_ptr<const std::vector<Draw>> current;
  const auto next = [&]() -> std::optional<Work> {
    if (started == plan_.options.seeds * plan_.jobs.size()) return std::nullopt;
    const std::size_t place = started % plan_.jobs.size();
    if (place == 0)
      current = std::make_shared<std::vector<Draw>>(draws(task, started / plan_.jobs.size()));
    ++started;
    return Work{&plan_.jobs[place], current};
  };

  Report report;
  std::vector<ResultTally> tallies(runs_a_draw());
  std::size_t finished = 0;
  const auto deliver = [&](const Work& work) {
    for (const Run& run : work.runs)
      tallies[finished++ % tallies.size()].add(run, *work.draw().test);
    if (work.job == plan_.detailed) {
      if (!report.contents) report.contents = {work.runs[0].setting, {}, {}};
      add_contents(work.prediction, *work.draw().test, plan_.options.alphas[0], *report.contents);
    }
    if (sink) sink(work.runs);
  };
  run_in_order<Work>(
      4 * ThreadLimit::current(), next, [&](Work& work) { perform(task, work); }, deliver);

  for (const ResultTally& tally : tallies)
    report.results.push_back(tally.result(populations_[task].has_fixed_test()));
  if (report.contents) finish_contents(*report.contents);
  if (!plan_.timed_solvers.empty()) report.rates = fit_rates(plan_, timed_draws(task));
  return report;
}

std::vector<TaskSummary> FewShotStudy::tasks() const {
  std::vector<TaskSummary> summaries;
  for (const Population& population : populations_) {
    const auto test = draws(summaries.size(), 0)[0].test;
    summaries.push_back(
        {population.schema().origin, population.schema().classes, population.rows(),
         population.groups(), test->labels.size(),
         population.has_fixed_test() ? std::optional(test->dataset.schema.origin) : std::nullopt});
    summaries.back().paired_with = pairs_[summaries.size() - 1];
  }
  return summaries;
}

std::vector<MethodSummary> FewShotStudy::methods() const {
  std::vector<MethodSummary> summaries;
  summaries.reserve(plan_.methods.size());
  for (const Method& method : plan_.methods) {
    summaries.push_back({method.name, promise_of(method), method.description});
  }
  return summaries;
}

std::vector<std::string> FewShotStudy::warnings() const {
  std::vector<std::string> all;
  for (const Population& population : populations_) {
    std::ranges::move(cautions_for(plan_, population), std::back_inserter(all));
  }
  return all;
}

double FewShotStudy::seconds_a_draw() const {
  double seconds = 0;
  for (std::size_t task = 0; task < populations_.size(); ++task)
    seconds += seconds_of_training(plan_, timed_draws(task));
  return seconds;
}

}  // namespace

std::unique_ptr<Study> make_few_shot_study(std::vector<Task> tasks, const CompareOptions& options) {
  return std::make_unique<FewShotStudy>(std::move(tasks), options);
}

void check_few_shot_study(const Schema& schema, const Rows& rows, bool has_test,
                          const CompareOptions& options) {
  Schema named = schema;
  named.classes = class_names(schema, rows);
  const auto labels = label_indices(named, rows, named.classes);
  const Grouping groups =
      find_groups({.names = options.ignore_groups ? std::span<const std::string>() : rows.groups},
                  every_index(labels.size()));
  const std::array capacities{
      TaskCapacity{named, {named.classes, labels, groups.of_row, !has_test}}};
  const Plan checked(capacities, options);
}

}  // namespace coverset
