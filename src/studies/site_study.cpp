// The experiments of the Conformal Ensemble of Vision Transformers, over repeated splits.
#include <set>

#include "base/fail.h"
#include "base/pipeline.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "conformal/confidence.h"
#include "coverset/threads.h"
#include "data/sources.h"
#include "fitting/fit.h"
#include "solvers/experts/training.h"
#include "studies/site_draw.h"
#include "studies/study.h"

namespace coverset {
namespace {

/// With fewer, a part of the 60/10/20/10 split would be empty.
constexpr std::size_t least_groups = 10;
/// Each is left out in turn, so the time grows with their square.
constexpr std::size_t most_sources = 100;

CompareOptions resolved(CompareOptions options) {
  if (options.scores.empty()) options.scores = {Score::lac};
  if (options.alphas.empty()) options.alphas = {Alpha{}.overall};
  return options;
}

/// For each source, the groups that are at no other.
std::vector<std::size_t> own_groups(const Support& support) {
  std::vector<std::set<std::int32_t>> sources(support.groups.count);
  for (const std::size_t i : support.order)
    sources[support.groups.of_row[i]].insert(support.sources.of_row[i]);
  std::vector<std::size_t> counts(support.sources.names.size());
  for (const auto& of_group : sources) {
    if (of_group.size() == 1) ++counts[*of_group.begin()];
  }
  return counts;
}

class SiteStudy final : public Study {
 public:
  SiteStudy(std::vector<Task> tasks, const CompareOptions& options) : options_(resolved(options)) {
    tasks_.reserve(tasks.size());
    for (Task& task : tasks) {
      check_site_study(task.labelled.schema, task.labelled.rows, task.test.has_value());
      const auto& [dataset, support] = tasks_.emplace_back(std::move(task.labelled), options_);
      for (std::size_t s = 0; const std::size_t groups : own_groups(support)) {
        if (groups < least_groups) {
          fail("{}: the source '{}' has {} groups of its own, and the paper's split needs {}",
               dataset.schema.origin, support.sources.names[s], groups, least_groups);
        }
        ++s;
      }
    }
  }

  const CompareOptions& options() const override { return options_; }

  std::vector<TaskSummary> tasks() const override {
    std::vector<TaskSummary> summaries;
    summaries.reserve(tasks_.size());
    for (const auto& [dataset, support] : tasks_) {
      summaries.push_back({dataset.schema.origin, support.classes, support.labels.size(),
                           support.groups.count, SiteSplit(support, options_.seed).test.size(),
                           std::nullopt, support.sources.names,
                           dataset.rows.augmented.parents.size()});
    }
    return summaries;
  }

  std::vector<MethodSummary> methods() const override {
    const Promise promise =
        options_.count == Count::images ? Promise::approximate : Promise::guaranteed;
    std::vector<MethodSummary> all{
        {"expert:NAME", Promise::none,
         "one source's expert, at the paper's learning rate, calibrated on that source alone"},
        {"ce-vits", promise,
         "the paper's ensemble: the mean of those experts, calibrated on all sources"},
        {"mean", promise, "the same, with experts trained at coverset's learning rate"},
        {"site-aware", promise,
         "those experts, weighted, with each source's own expert and prevalence"},
        {"site-aware+conftr", promise, "the same, with conformal training"},
        {"pooled", promise, "one head trained on all sources' rows, which sites could not share"},
        {"left-out", Promise::none,
         "site-aware, with one source's expert and rows left out altogether"},
        {"recalibrated", promise,
         "the other sources' experts, weighted and calibrated on that source's rows"}};
    if (std::ranges::any_of(tasks_, &Sites::has_blocks))
      all.push_back({"ridge", promise,
                     "the default of fit, on all sources' rows, with a weight for each block"});
    return all;
  }

  std::vector<std::string> warnings() const override {
    std::vector<std::string> all;
    const double needed = rows_needed(options_.alphas[0]);
    for (const auto& [dataset, support] : tasks_) {
      const auto rows = SiteSplit(support, options_.seed).calibration;
      const Reference reference(ranked_of(support, {{}, rows}), support.classes.size(),
                                Guarantee::per_source, options_.count);
      std::vector<std::string> small;
      for (std::size_t s = 0; s < reference.sizes.size(); ++s) {
        if (static_cast<double>(reference.sizes[s]) < needed)
          small.push_back(support.sources.names[s]);
      }
      if (small.empty() || options_.smooth) continue;
      all.push_back(fmt::format(
          "{}: alpha {} needs {:.0f} groups to calibrate. These sources calibrate on a fifth of "
          "their groups, which is fewer, so on their own their sets hold every label: {}",
          dataset.schema.origin, options_.alphas[0], needed, listed(small)));
    }
    return all;
  }

  std::size_t runs() const override {
    std::size_t count = 0;
    for (const Sites& sites : tasks_) count += options_.seeds * runs_a_site_draw(sites);
    return count;
  }

  double seconds_a_draw() const override {
    double seconds = 0;
    for (const auto& [dataset, support] : tasks_) {
      const SiteSplit split(support, options_.seed);
      const ExpertRows expert_rows{dataset, support.classes, support.labels, split.training,
                                   split.validation};
      std::vector<double> times;
      const Stopwatch watch;
      train(expert_rows, "all", {.epochs = 2},
            [&](const Epoch&) { times.push_back(watch.seconds()); });
      seconds += trainings_a_site_draw *
                 (times[0] + (times[1] - times[0]) * static_cast<double>(ExpertOptions{}.epochs));
    }
    return seconds;
  }

  Report run(std::size_t task, const Comparison::Sink& sink) const override {
    struct Work {
      std::uint64_t seed;
      SiteDraw draw = {};
    };
    std::size_t started = 0;
    const auto next = [&]() -> std::optional<Work> {
      if (started == options_.seeds) return std::nullopt;
      return Work{options_.seed + started++};
    };
    std::vector<ResultTally> results;
    std::vector<ProfileTally> profiles;
    const auto deliver = [&](const Work& work) {
      const auto& [runs, tests, samples] = work.draw;
      results.resize(runs.size());
      profiles.resize(samples.size());
      for (std::size_t k = 0; k < runs.size(); ++k) results[k].add(runs[k], *tests[k]);
      for (std::size_t k = 0; k < samples.size(); ++k) profiles[k].add(samples[k]);
      if (sink) sink(runs);
    };
    run_in_order<Work>(
        2 * ThreadLimit::current(), next,
        [&](Work& work) { work.draw = draw_sites(tasks_[task], options_, task, work.seed); },
        deliver);
    Report report;
    for (const ResultTally& tally : results) report.results.push_back(tally.result(false));
    for (const ProfileTally& tally : profiles) report.profiles.push_back(tally.profile());
    return report;
  }

 private:
  CompareOptions options_;
  std::vector<Sites> tasks_;
};

}  // namespace

std::unique_ptr<Study> make_site_study(std::vector<Task> tasks, const CompareOptions& options) {
  return std::make_unique<SiteStudy>(std::move(tasks), options);
}

void check_site_study(const Schema& schema, const Rows& rows, bool has_test) {
  if (has_test) fail<OptionError>("the ce-vits protocol has its own splits, and takes no ‹test›");
  const std::size_t sources = source_names(schema, rows).size();
  if (sources < 2 || sources > most_sources) {
    fail("{}: the ce-vits protocol needs a `source` column with 2 to {} sources, and it has {}",
         schema.origin, most_sources, sources);
  }
}

}  // namespace coverset
