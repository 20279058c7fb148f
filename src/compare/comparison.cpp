#include "coverset/comparison.h"

#include "compare/cautions.h"
#include "compare/measure.h"
#include "compare/results.h"
#include "compare/timing.h"
#include "conformal/groups.h"
#include "coverset/threads.h"
#include "data/fail.h"
#include "data/pipeline.h"
#include "data/vectors.h"
#include "kernels/blas.h"

namespace coverset {
namespace {

std::vector<Pool> pools_of(std::vector<Task> tasks, const CompareOptions& options) {
  options.validate();
  if (tasks.empty()) fail<OptionError>("a comparison needs at least one data set");
  std::vector<Pool> pools;
  pools.reserve(tasks.size());
  for (Task& task : tasks) pools.emplace_back(std::move(task), options.ignore_groups);
  return pools;
}

std::vector<Stock> stocks_of(std::span<const Pool> pools) {
  std::vector<Stock> stocks;
  for (const Pool& pool : pools) stocks.push_back({pool.schema(), pool.capacity()});
  return stocks;
}

/// One job on one draw.
struct Work {
  const Job* job = nullptr;
  std::shared_ptr<const std::vector<Draw>> draws;
  std::vector<Run> runs = {};
  Prediction prediction = {};

  const Draw& draw() const { return (*draws)[job->shots]; }
};

}  // namespace

struct Comparison::State {
  State(std::vector<Task> tasks, const CompareOptions& options)
      : pools(pools_of(std::move(tasks), options)), plan(stocks_of(pools), options) {}

  std::vector<Draw> draws(std::size_t task, std::size_t number) const {
    return pools[task].draw(plan.options.seed + number, plan.options.shots);
  }

  Promise promise_of(const Method& method) const {
    const bool groups_repeat =
        std::ranges::any_of(pools, [](const Pool& pool) { return pool.groups() < pool.rows(); });
    const bool weakened = plan.options.count == Count::images && groups_repeat;
    return weakened && method.promise == Promise::guaranteed ? Promise::approximate
                                                             : method.promise;
  }

  std::size_t runs_a_draw() const {
    std::size_t count = 0;
    for (const Job& job : plan.jobs) count += job.method ? plan.options.alphas.size() : 1;
    return count;
  }

  void perform(std::size_t task, Work& work) const;
  Report run(std::size_t task, const Sink& sink) const;

  std::vector<Pool> pools;
  Plan plan;
};

void Comparison::State::perform(std::size_t task, Work& work) const {
  const Job& job = *work.job;
  const Draw& draw = work.draw();
  const CompareOptions& options = plan.options;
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
    fail("{} failed on the support of {} shots with seed {}, drawn from {}", name,
         run.setting.shots, draw.seed, error.what());
  }
  for (const double alpha : options.alphas) {
    run.setting.sets = {job.score, alpha, plan.guarantee, promise_of(*job.method)};
    measure_sets(work.prediction, *draw.test, alpha, work.runs.emplace_back(run));
  }
}

Report Comparison::State::run(std::size_t task, const Sink& sink) const {
  // Draw by draw, so that a run that is cut short still compares every method.
  std::size_t started = 0;
  std::shared_ptr<const std::vector<Draw>> current;
  const auto next = [&]() -> std::optional<Work> {
    if (started == plan.options.seeds * plan.jobs.size()) return std::nullopt;
    const std::size_t place = started % plan.jobs.size();
    if (place == 0)
      current = std::make_shared<std::vector<Draw>>(draws(task, started / plan.jobs.size()));
    ++started;
    return Work{&plan.jobs[place], current};
  };

  Report report;
  std::vector<ResultTally> tallies(runs_a_draw());
  std::size_t finished = 0;
  const auto deliver = [&](const Work& work) {
    for (const Run& run : work.runs)
      tallies[finished++ % tallies.size()].add(run, *work.draw().test);
    if (work.job == plan.detailed) {
      if (!report.contents) report.contents = {work.runs[0].setting, {}, {}};
      add_contents(work.prediction, *work.draw().test, plan.options.alphas[0], *report.contents);
    }
    if (sink) sink(work.runs);
  };
  run_in_order<Work>(
      4 * ThreadLimit::current(), next, [&](Work& work) { perform(task, work); }, deliver);

  for (const ResultTally& tally : tallies)
    report.results.push_back(tally.result(pools[task].has_fixed_test()));
  if (report.contents) finish_contents(*report.contents);
  report.rates = fit_rates(plan, draws(task, 0));
  return report;
}

Comparison::Comparison(std::vector<Task> tasks, const CompareOptions& options)
    : state_(std::make_shared<State>(std::move(tasks), options)) {}

const CompareOptions& Comparison::options() const { return state_->plan.options; }

std::vector<TaskSummary> Comparison::tasks() const {
  std::vector<TaskSummary> summaries;
  for (const Pool& pool : state_->pools) {
    const auto test = state_->draws(summaries.size(), 0)[0].test;
    summaries.push_back(
        {pool.schema().origin, pool.schema().classes, pool.rows(), pool.groups(),
         test->labels.size(),
         pool.has_fixed_test() ? std::optional(test->dataset.schema.origin) : std::nullopt});
  }
  return summaries;
}

std::vector<MethodSummary> Comparison::methods() const {
  std::vector<MethodSummary> summaries;
  for (const Method& method : state_->plan.methods) {
    summaries.push_back({method.name, state_->promise_of(method), method.description});
  }
  return summaries;
}

std::vector<std::string> Comparison::warnings() const {
  std::vector<std::string> all;
  for (const Pool& pool : state_->pools) {
    std::ranges::move(cautions_for(state_->plan, pool), std::back_inserter(all));
  }
  return all;
}

std::size_t Comparison::runs() const {
  return state_->pools.size() * options().seeds * state_->runs_a_draw();
}

double Comparison::seconds_of_training() const {
  double seconds = 0;
  for (std::size_t task = 0; task < state_->pools.size(); ++task) {
    seconds += coverset::seconds_of_training(state_->plan, state_->draws(task, 0));
  }
  return seconds * static_cast<double>(options().seeds) /
         static_cast<double>(ThreadLimit::current());
}

std::vector<Report> Comparison::run(const Sink& sink) const {
  const blas::SingleThreaded once_for_all_runs;
  std::vector<Report> reports;
  reports.reserve(state_->pools.size());
  for (std::size_t task = 0; task < state_->pools.size(); ++task)
    reports.push_back(state_->run(task, sink));
  return reports;
}

void check_comparison(const Schema& schema, const Rows& rows, bool has_test,
                      const CompareOptions& options) {
  Schema named = schema;
  named.classes = class_names(schema, rows);
  const auto labels = label_indices(named, rows, named.classes);
  const Grouping groups =
      find_groups(options.ignore_groups ? std::span<const std::string>() : rows.groups, {},
                  Sketches({}, 0), every_index(labels.size()));
  const std::array stocks{Stock{named, {named.classes, labels, groups.of_row, !has_test}}};
  const Plan checked(stocks, options);
}

}  // namespace coverset
