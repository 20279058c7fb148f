#include "coverset/comparison.h"

#include <algorithm>
#include <set>

#include "base/blas.h"
#include "base/fail.h"
#include "coverset/threads.h"
#include "data/outcomes.h"
#include "data/own_features.h"
#include "studies/methods.h"
#include "studies/pairs.h"
#include "studies/study.h"

namespace coverset {
namespace {

template <class T>
void check_distinct(const std::vector<T>& values, std::string_view what) {
  if (std::set(values.begin(), values.end()).size() < values.size()) {
    fail<OptionError>("the list of {} names one twice; give each once", what);
  }
}

void check_site_options(const CompareOptions& options) {
  const std::array<std::pair<bool, std::string_view>, 6> extras{
      {{!options.methods.empty(), "‹methods›"_marked},
       {!options.shots.empty(), "‹shots›"_marked},
       {options.guarantee.has_value(), "‹guarantee›"_marked},
       {options.visual_weight != 1, "‹visual_weight›"_marked},
       {options.scores.size() > 1, "second score"},
       {options.alphas.size() > 1, "second alpha"}}};
  for (const auto& [given, name] : extras) {
    if (given)
      fail<OptionError>(
          "the ce-vits protocol has its own methods, splits and guarantees, and takes no {}", name);
  }
}

}  // namespace

void CompareOptions::validate() const {
  if (protocol == Protocol::ce_vits) check_site_options(*this);
  if (guarantee && is_by_source(*guarantee)) {
    fail<OptionError>(
        "the guarantee is {}; this comparison ignores sources. To compare by source, give "
        "‹protocol=ce-vits›",
        name_of(*guarantee));
  }
  if (protocol && !outcomes.empty())
    fail<OptionError>("the papers' protocols have no outcomes. Leave out ‹protocol› or ‹outcome›");
  check_outcomes(outcomes);
  std::vector<std::string> names;
  bool weighs_images = methods.empty() || protocol;
  for (const std::string& name : methods) {
    const Method method = method_named(name);
    names.push_back(method.name);
    if (!outcomes.empty() && !method.takes_outcomes)
      fail<OptionError>("{} takes no ‹outcome›. The solvers of `fit` do", method.name);
    weighs_images =
        weighs_images || (rule_for(method.solver).has_visual_weight && method.run != so_lda);
  }
  check_distinct(names, "methods");
  check_distinct(shots, "shots");
  check_distinct(scores, "scores");
  for (const double alpha : alphas) Alpha(alpha).validate(Guarantee::marginal);
  check_distinct(alphas, "alphas");
  if (std::ranges::count(shots, 0) > 0) fail<OptionError>("shots is 0; it must be at least 1");
  if (seeds == 0 || seeds > limits::seeds) {
    fail<OptionError>("seeds is {}; it must be from 1 to {}", seeds, limits::seeds);
  }
  FitOptions{.solver = weighs_images ? Solver::ss_text : Solver::ridge,
             .visual_weight = visual_weight}
      .validate();
}

Comparison::Comparison(std::vector<Task> tasks, const CompareOptions& options)
    : tasks_(tasks.size()) {
  options.validate();
  if (tasks.empty()) fail<OptionError>("a comparison needs at least one data set");
  for (auto& [labelled, test] : tasks) {
    // Blocks are kept for the protocol's row of `ridge`.
    if (options.protocol == Protocol::fca && own_width(labelled.schema) > 0 &&
        labelled.schema.blocks.empty())
      labelled = own_features(labelled.schema, labelled.rows);
    if (test && is_own_width(test->schema, labelled.schema.width))
      test = own_features(test->schema, test->rows);
  }
  study_ = (options.protocol == Protocol::ce_vits ? make_site_study : make_few_shot_study)(
      std::move(tasks), options);
}

const CompareOptions& Comparison::options() const { return study_->options(); }
std::vector<TaskSummary> Comparison::tasks() const { return study_->tasks(); }
std::vector<MethodSummary> Comparison::methods() const { return study_->methods(); }
std::vector<std::string> Comparison::warnings() const { return study_->warnings(); }
std::size_t Comparison::runs() const { return study_->runs(); }

double Comparison::seconds_of_training() const {
  return study_->seconds_a_draw() * static_cast<double>(options().seeds) /
         static_cast<double>(ThreadLimit::current());
}

std::vector<Report> Comparison::run(const Sink& sink) const {
  const blas::SingleThreaded once_for_all_runs;
  std::vector<Report> reports;
  reports.reserve(tasks_);
  const std::vector<TaskSummary> summaries = tasks();
  const bool has_pairs = std::ranges::any_of(
      summaries, [](const TaskSummary& task) { return task.paired_with.has_value(); });
  std::vector<std::vector<Run>> runs(tasks_);
  for (std::size_t task = 0; task < tasks_; ++task) {
    reports.push_back(study_->run(task, [&](std::span<const Run> some) {
      if (has_pairs) runs[task].insert(runs[task].end(), some.begin(), some.end());
      if (sink) sink(some);
    }));
    if (const auto earlier = summaries[task].paired_with)
      reports[task].differences =
          differences_of(runs[*earlier], runs[task], options().seeds, summaries[task]);
  }
  return reports;
}

void check_comparison(const Schema& schema, const Rows& rows, bool has_test,
                      const CompareOptions& options) {
  options.validate();
  if (options.protocol == Protocol::ce_vits) return check_site_study(schema, rows, has_test);
  check_few_shot_study(schema, rows, has_test, options);
}

}  // namespace coverset
