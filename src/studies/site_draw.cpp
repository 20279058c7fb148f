#include "studies/site_draw.h"

#include <functional>
#include <map>

#include "base/draws.h"
#include "base/vectors.h"
#include "fitting/ensemble.h"
#include "solvers/experts/training.h"
#include "studies/measure.h"

namespace coverset {
namespace {

constexpr double papers_rate = 1e-4;
constexpr std::size_t ensembles = 5;
constexpr std::int32_t every_source = -1;

FitOptions ensemble_options(const CompareOptions& options, Combine combine, Guarantee guarantee,
                            std::uint64_t seed) {
  return {.solver = Solver::ensemble,
          .procedure = Procedure::split,
          .score = options.scores[0],
          .guarantee = guarantee,
          .count = options.count,
          .ignore_groups = options.ignore_groups,
          .seed = seed,
          .combine = combine};
}

class SiteDrawRunner {
 public:
  SiteDrawRunner(const Sites& sites, const CompareOptions& options, std::size_t task,
                 std::uint64_t seed)
      : data_(sites.dataset),
        support_(sites.support),
        options_(options),
        task_(task),
        seed_(seed),
        split_(support_, seed) {
    for (std::int32_t s = every_source; s < std::ssize(support_.sources.names); ++s)
      tests_.push_back(test_part(s));
  }

  /// Each expert on its own, and their mean, with the paper's schedule.
  void add_paper() {
    const auto experts = train_each(split_.training, {.rate = papers_rate, .seed = seed_});
    // Table I is from the paper's other split, 70/10/20, which has no calibration part.
    std::vector<std::size_t> seventy = split_.training;
    seventy.insert(seventy.end(), split_.test.begin(), split_.test.end());
    const auto uncalibrated = train_each(seventy, {.rate = papers_rate, .seed = seed_});
    const auto profile = [&](std::string name, std::int32_t own, const Prediction& sets,
                             std::span<const Expert> others) {
      ProfileSample& sample = draw.profiles.emplace_back(std::move(name), support_.classes.size());
      sample.measure_sets(sets, tests_[0]->labels, options_.alphas[0]);
      const auto best = predict(others, Combine::mean, Guarantee::marginal, {{}, split_.validation},
                                split_.calibration)
                            .best;
      sample.measure_labels(best, pick(support_.labels, split_.calibration),
                            pick(support_.sources.of_row, split_.calibration), own);
    };
    for (std::int32_t s = 0; const std::string& source : support_.sources.names) {
      const Prediction sets = predict({&experts[s], 1}, Combine::mean, Guarantee::marginal,
                                      {{}, from(s, split_.calibration)}, split_.test);
      record("expert:" + source, Guarantee::marginal, Promise::none, sets, every_source);
      profile("expert:" + source, s, sets, {&uncalibrated[s], 1});
      ++s;
    }
    profile("ce-vits", every_source, add_ensemble("ce-vits", experts, Combine::mean), uncalibrated);
  }

  /// coverset's schedule, and the paper's future work.
  void add_defaults() {
    const auto experts = train_each(split_.training, {.seed = seed_});
    add_ensemble("mean", experts, Combine::mean);
    add_ensemble("site-aware", experts, Combine::site_aware);
    add_ensemble("site-aware+conftr",
                 train_each(split_.training,
                            {.loss = Loss::conftr, .alpha = options_.alphas[0], .seed = seed_}),
                 Combine::site_aware);
    const Expert pooled =
        train({data_, support_.classes, support_.labels, split_.training, split_.validation}, "all",
              {.seed = seed_});
    add_ensemble("pooled", {&pooled, 1}, Combine::mean);

    for (std::int32_t s = 0; s < std::ssize(experts); ++s) {
      std::vector<Expert> others = experts;
      others.erase(others.begin() + s);
      const auto sets = [&](bool own_rows) {
        const EnsembleRoles roles{from(s, split_.validation, own_rows),
                                  from(s, split_.calibration, own_rows)};
        return predict(others, Combine::site_aware, Guarantee::marginal, roles, split_.test);
      };
      record("left-out", Guarantee::marginal, Promise::none, sets(false), s);
      record("recalibrated", Guarantee::marginal, promise(), sets(true), s);
    }
  }

  /// Under full conformal, every row that is not tested both trains and calibrates.
  void add_ridge() {
    std::vector<std::size_t> tested = split_.test;
    std::ranges::sort(tested);
    Dataset labelled{data_.schema, select(data_.rows, every_index_but(data_.rows.size(), tested))};
    labelled.schema.classes = support_.classes;
    under_both_guarantees("ridge", [&](Guarantee guarantee) {
      return answer(fit(labelled, {.score = options_.scores[0],
                                   .guarantee = guarantee,
                                   .count = options_.count,
                                   .ignore_groups = options_.ignore_groups,
                                   .seed = seed_}),
                    split_.test);
    });
  }

  SiteDraw draw;

 private:
  std::vector<std::size_t> from(std::int32_t source, std::vector<std::size_t> rows,
                                bool wanted = true) const {
    std::erase_if(rows,
                  [&](std::size_t i) { return (support_.sources.of_row[i] == source) != wanted; });
    return rows;
  }

  /// The test rows, weighing nothing outside the source. Groups weigh the same, since the guarantee
  /// is for an image of a new group.
  std::shared_ptr<const TestPart> test_part(std::int32_t source) const {
    const auto counts = [&](std::size_t i) {
      return source == every_source || support_.sources.of_row[i] == source;
    };
    std::map<std::int32_t, double> sizes;
    for (const std::size_t i : split_.test) {
      if (counts(i)) ++sizes[support_.groups.of_row[i]];
    }
    std::vector<double> weights;
    weights.reserve(split_.test.size());
    for (const std::size_t i : split_.test) {
      weights.push_back(
          counts(i) ? 1 / (static_cast<double>(sizes.size()) * sizes[support_.groups.of_row[i]])
                    : 0);
    }
    return std::make_shared<TestPart>(Dataset{}, pick(support_.labels, split_.test),
                                      std::move(weights), pick(support_.groups.of_row, split_.test),
                                      support_.classes.size());
  }

  std::vector<Expert> train_each(const std::vector<std::size_t>& rows,
                                 const ExpertOptions& how) const {
    std::vector<Expert> experts;
    for (std::int32_t s = 0; const std::string& source : support_.sources.names) {
      experts.push_back(train(
          {data_, support_.classes, support_.labels, from(s, rows), from(s, split_.validation)},
          source, how));
      ++s;
    }
    return experts;
  }

  Prediction predict(std::span<const Expert> experts, Combine combine, Guarantee guarantee,
                     const EnsembleRoles& roles, std::span<const std::size_t> rows) const {
    return answer(calibrate_ensemble(data_, support_, experts, roles,
                                     ensemble_options(options_, combine, guarantee, seed_),
                                     Estimates::skipped),
                  rows);
  }

  Prediction answer(const Predictor& predictor, std::span<const std::size_t> rows) const {
    return predictor.predict(data_.schema, select(data_.rows, rows),
                             {.smooth = options_.smooth, .seed = seed_});
  }

  Promise promise() const {
    const bool weakened =
        options_.count == Count::images && support_.groups.count < support_.labels.size();
    return weakened ? Promise::approximate : Promise::guaranteed;
  }

  Prediction add_ensemble(const std::string& name, std::span<const Expert> experts,
                          Combine combine) {
    return under_both_guarantees(name, [&](Guarantee guarantee) {
      return predict(experts, combine, guarantee, {split_.validation, split_.calibration},
                     split_.test);
    });
  }

  /// On all test rows and on each source's. Returns the marginal sets.
  Prediction under_both_guarantees(const std::string& name,
                                   const std::function<Prediction(Guarantee)>& sets_under) {
    Prediction sets;
    for (const Guarantee guarantee : {Guarantee::per_source, Guarantee::marginal}) {
      sets = sets_under(guarantee);
      for (std::int32_t s = every_source; s < std::ssize(support_.sources.names); ++s) {
        const bool promised = s == every_source || guarantee == Guarantee::per_source;
        record(name, guarantee, promised ? promise() : Promise::none, sets, s);
      }
    }
    return sets;
  }

  void record(std::string method, Guarantee guarantee, Promise promised, const Prediction& sets,
              std::int32_t source) {
    const SetSetting how{options_.scores[0], options_.alphas[0], guarantee, promised};
    Run run{.task = task_,
            .setting = {std::move(method), 0, how,
                        source == every_source ? "" : support_.sources.names[source]},
            .seed = seed_};
    measure_sets(sets, *draw.tests.emplace_back(tests_[source + 1]), how.alpha, run);
    draw.runs.push_back(std::move(run));
  }

  const Dataset& data_;
  const Support& support_;
  const CompareOptions& options_;
  std::size_t task_;
  std::uint64_t seed_;
  SiteSplit split_;
  std::vector<std::shared_ptr<const TestPart>> tests_;  // Of all sources, then of each.
};

}  // namespace

Sites::Sites(Dataset labelled, const CompareOptions& options)
    : dataset(std::move(labelled)),
      support(dataset, ensemble_options(options, Combine::mean, Guarantee::per_source, 0)) {}

SiteSplit::SiteSplit(const Support& support, std::uint64_t seed) {
  // Each source's groups are dealt in a random order. A group goes with its first row's source.
  constexpr std::string_view deal = "tcxvtctttt";
  std::vector<std::int32_t> source_of(support.groups.count, -1);
  for (const std::size_t i : support.order) {
    std::int32_t& source = source_of[support.groups.of_row[i]];
    if (source < 0) source = support.sources.of_row[i];
  }
  std::vector<std::size_t> dealt(support.sources.names.size());
  std::string parts(source_of.size(), ' ');
  for (const std::size_t g : shuffled(parts.size(), seed, Purpose::test_groups))
    parts[g] = deal[dealt[source_of[g]]++ % deal.size()];
  for (const std::size_t i : support.order) {
    const char part = parts[support.groups.of_row[i]];
    (part == 't'   ? training
     : part == 'v' ? validation
     : part == 'c' ? calibration
                   : test)
        .push_back(i);
  }
}

SiteDraw draw_sites(const Sites& sites, const CompareOptions& options, std::size_t task,
                    std::uint64_t seed) {
  SiteDrawRunner drawing(sites, options, task, seed);
  drawing.add_paper();
  drawing.add_defaults();
  if (sites.has_blocks()) drawing.add_ridge();
  return std::move(drawing.draw);
}

std::size_t runs_a_site_draw(const Sites& sites) {
  const std::size_t sources = sites.support.sources.names.size();
  return 3 * sources + 2 * (ensembles + (sites.has_blocks() ? 1 : 0)) * (sources + 1);
}

}  // namespace coverset
