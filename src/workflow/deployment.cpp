#include "coverset/deployment.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "data/account.h"
#include "data/rows.h"
#include "decide/acceptance.h"
#include "evaluation/prevalence.h"
#include "formats/file_kinds.h"
#include "results/log/answer_log.h"
#include "workflow/label_origins.h"
#include "workflow/listening.h"
#include "workflow/new_rows.h"
#include "workflow/support_set.h"
#include "workflow/tile_maps.h"
#include "workflow/totals.h"

namespace coverset {
namespace {

using namespace workflow;

void tell_unreadable(const Schema& schema, const Rows& rows, const Listener& listener) {
  for (std::size_t i = 0; i < rows.problems.size(); ++i) {
    if (!rows.readable(i))
      tell(listener, "unreadable", locate(schema, rows, i) + ": " + rows.problems[i],
           Severity::error);
  }
}

/// Without its folders, since a report is for forwarding. One image or slide bears a patient's
/// name.
std::string name_in_report(const Data& data) {
  const auto* const path = std::get_if<std::filesystem::path>(&data.input);
  if (path == nullptr) return "these rows";
  if (!is_directory(*path) && (is_image(*path) || is_h5(*path))) return "one file";
  return weakly_canonical(absolute(*path)).filename().string();
}

std::vector<Option> as_options(GroupNames names, const Prevalence& prevalence,
                               const Evidence& evidence) {
  std::vector<Option> all;
  if (names == GroupNames::independent) all.push_back({"independent_groups"});
  std::string shares;
  for (const auto& [name, share] : prevalence) shares += fmt::format(",{}={}", name, share);
  if (!shares.empty()) all.push_back({"prevalence", shares.substr(1)});
  for (const std::string& column : evidence.by) all.push_back({"by", column});
  return all;
}

}  // namespace

Answers Answers::for_alarms() const {
  return {.rows = {.groups = rows.groups, .sources = rows.sources, .bag_sizes = rows.bag_sizes},
          .prediction = {.p_values = {},
                         .probabilities = {},
                         .best = prediction.best,
                         .familiarity = prediction.familiarity,
                         .new_source = prediction.new_source,
                         .unfamiliar_level = prediction.unfamiliar_level,
                         .returning = prediction.returning,
                         .small_bag = prediction.small_bag}};
}

Deployment::Deployment(Predictor predictor, DeployOptions options)
    : predictor_(std::move(predictor)),
      options_(std::move(options)),
      alpha_(options_.alpha.value_or(predictor_.summary().options.alpha)),
      predicting_{.smooth = options_.smooth,
                  .seed = options_.seed,
                  .independent_groups = options_.independent_groups} {
  const Summary& summary = predictor_.summary();
  alpha_.validate(summary.options.guarantee);
  rule_ = {.alpha = summary.rates(alpha_),
           .never_empty = options_.never_empty,
           .plain = options_.plain_sets};
  check_rates(summary, rule_.alpha);
  check_smoothing(summary, options_.smooth);
  if (options_.sets_only) predicting_.least_alpha = std::ranges::min(rule_.alpha);
  cautions_ = describe_cautions(summary, predicting_, alpha_);
  if (!options_.log.empty())
    log_ = std::make_shared<AnswerLog>(options_.log, predictor_, rule_.alpha);
}

bool Deployment::can_log() const { return !log_ || log_->is_writable(); }

Deployment Deployment::explained_by(const Data& support, const Listener& listener) const {
  return explained_by_all({&support, 1}, listener);
}

Deployment Deployment::explained_by_all(std::span<const Data> support,
                                        const Listener& listener) const {
  Deployment explained = *this;
  explained.support_ = std::make_shared<SupportSet>(SupportSet::read(*this, support, listener));
  return explained;
}

Deployment Deployment::explained_again(std::span<const Data> support, const Deployment& earlier,
                                       const Listener& listener) const {
  Deployment explained = *this;
  auto digest = SupportSet::digest_of(*this, support);
  const bool is_same_predictor = &earlier.predictor_.summary() == &predictor_.summary();
  if (digest && is_same_predictor && earlier.support_ && earlier.support_->digest == digest) {
    explained.support_ = earlier.support_;
    return explained;
  }
  auto fresh = std::make_shared<SupportSet>(SupportSet::read(*this, support, listener));
  fresh->digest = std::move(digest);
  explained.support_ = std::move(fresh);
  return explained;
}

std::string Deployment::support_picture(std::size_t row) const {
  return support_ && support_->pictures && row < support_->rows ? support_->pictures(row) : "";
}

std::optional<Explanations> Deployment::explain(const Schema& schema, const Rows& rows,
                                                const Prediction& prediction) const {
  if (!support_) return std::nullopt;
  return support_->explainer.explain(schema, rows, prediction, rule_);
}

Answers Deployment::answer_rows(const Data& data, std::string* log_lines,
                                const Listener& listener) const {
  tell_each(listener, "caution", cautions_);
  Needs needs = needs_of(*this, Needs::Labels::ignored);
  needs.may_borrow = !support_;
  NewRows input(predictor_, data, needs, {.maps = !data.is_piece, .pictures = explains()},
                listener);
  const Schema& schema = input.schema();
  const bool is_borrowed = input.borrowed.data != nullptr;
  Answers answers{
      .rows = is_borrowed ? input.values->read(input.values->size()) : read_all(*input.values).rows,
      .tiled = schema.tiled,
      .maps = std::move(input.maps),
      .pictures = std::move(input.thumbnails)};
  Rows& rows = answers.rows;
  answers.prediction = is_borrowed ? predictor_.predict(input.borrowed, predicting_, rows.sources)
                                   : predictor_.predict(schema, rows, predicting_);
  if (is_borrowed) predictor_.flag(rows, predicting_, answers.prediction);
  tell_unreadable(schema, rows, listener);
  answers.similar = explain(schema, rows, answers.prediction);
  if (log_lines) {
    *log_lines =
        log_->lines(schema, rows, is_borrowed ? input.borrowed : rows.values, answers.prediction,
                    answers.decided.emplace(decide(answers.prediction, rule_)), input.files);
  }
  rows.values = {};
  rows.augmented = {};
  return answers;
}

Answers Deployment::answer_piece(const Data& piece, const Listener& listener) const {
  return answer_rows(piece, nullptr, listener);
}

std::optional<Shift> Deployment::conclude(std::span<const Answers> pieces,
                                          const Listener& listener) const {
  Totals totals(*this);
  for (const Answers& piece : pieces) totals.add(piece.rows, piece.prediction);
  return totals.conclude(listener);
}

Answers Deployment::answer(const Data& data, const Listener& listener) const {
  std::string log_lines;
  Answers answers = answer_rows(data, log_ ? &log_lines : nullptr, listener);
  answers.shift = conclude(std::span(&answers, 1), listener);
  if (!log_) return answers;
  checkpoint();  // Answers that nobody waits for are not logged.
  log_->append(log_lines);
  return answers;
}

std::vector<Data> Deployment::divide(const Data& data, const Listener& listener) const {
  const Needs needs = needs_of(*this, Needs::Labels::ignored);
  return divide_data(data, open_data(data, needs, listener), needs, listener,
                     predictor_.summary().options);
}

AnswerTable Deployment::table(const Answers& answers, Form form) const {
  return answer_table(form, answers.rows, answers.prediction, predictor_.classes(), rule_,
                      Repeated::of(answers.rows, answers.tiled), answers.similar, answers.decided);
}

ReportOptions Deployment::report_options(std::string input, Thumbnailer pictures,
                                         std::vector<TileMap> maps, Reporting reporting) const {
  return {.input = std::move(input),
          .alpha = alpha_,
          .never_empty = rule_.never_empty,
          .predicting = predicting_,
          .thumbnails = reporting == Reporting::with_thumbnails ? pictures : Thumbnailer(),
          .plain_sets = rule_.plain,
          .spell = options_.spell,
          .maps = std::move(maps),
          .new_pictures = std::move(pictures),
          .support_pictures = support_ ? support_->pictures : Thumbnailer()};
}

std::string Deployment::html(const Answers& answers) const {
  RunReport report(predictor_, report_options("these rows", answers.pictures, answers.maps));
  report.add(answers.rows, answers.prediction);
  if (answers.similar) report.add_explained(answers.rows, answers.prediction, *answers.similar);
  return report.html(answers.shift);
}

std::string Deployment::json(const Evaluation& evaluation) const {
  return json_of(evaluation, predictor_.summary(), report_options({}));
}

RunResult Deployment::run(const Data& data, const std::filesystem::path& results,
                          Reporting reporting, const Listener& listener,
                          const std::filesystem::path& report_file) const {
  const Form form = form_of(results);
  tell_each(listener, "caution", cautions_);
  const bool as_map = form == Form::geojson && predictor_.summary().options.per;
  if (as_map && support_)
    fail<OptionError>("a map of tiles has no place for ‹explain›. Write .csv, .json or .npz");
  const bool reports = reporting != Reporting::none;
  if (!reports && !report_file.empty())
    fail<OptionError>("{}: there is no report to write, under Reporting::none",
                      report_file.string());
  NewRows input(predictor_, data, needs_of(*this, Needs::Labels::ignored),
                {reporting, as_map || reports, reports && support_}, listener);
  const Schema& schema = input.schema();
  const std::size_t classes = predictor_.classes().size();
  const Answers none{.prediction = {.p_values = {0, classes},
                                    .probabilities = {0, classes},
                                    .least_alpha = predicting_.least_alpha,
                                    .outcome_of = predictor_.summary().outcomes.of_class,
                                    .findings = !predictor_.summary().findings.empty()},
                     .tiled = as_map ? input.has_places : schema.tiled,
                     .similar = support_ ? std::optional(Explanations()) : std::nullopt};
  const auto writer = open_results(results, table(none, form));
  std::optional<RunReport> report;
  if (reports)
    report.emplace(predictor_,
                   report_options(name_in_report(data), input.thumbnails, input.maps, reporting));
  const std::time_t started = std::time(nullptr);
  std::optional<Spool> logged;  // A run that fails logs nothing.
  if (log_) logged.emplace(options_.log);
  Totals totals(*this);
  std::optional<Repeated> repeated;
  std::map<std::int32_t, std::size_t> decisions;
  predictor_.predict(
      *input.values, predicting_, [&](const Rows& rows, const Prediction& prediction) {
        if (!repeated) repeated = Repeated::of(rows, schema.tiled);
        const auto similar = explain(schema, rows, prediction);
        Decided decided = decide(prediction, rule_);
        if (logged)
          logged->append(
              log_->lines(schema, rows, rows.values, prediction, decided, input.files, started));
        const AnswerTable answers = answer_table(form, rows, prediction, predictor_.classes(),
                                                 rule_, *repeated, similar, std::move(decided));
        as_map ? write_tiles(input.maps, rows, answers, *writer) : writer->write(answers);
        for (const std::int32_t decision : answers.decisions) ++decisions[decision];
        totals.add(rows, prediction);
        if (report) report->add(rows, prediction);
        if (report && similar) report->add_explained(rows, prediction, *similar);
        tell_unreadable(schema, rows, listener);
        input.advance(rows.size());
      });
  RunResult result{.shift = totals.conclude(listener), .decisions = std::move(decisions)};
  if (report) result.html = report->html(result.shift);
  const auto deliver = [&] {
    if (!report_file.empty()) write_report(result.html, report_file);
    writer->commit();
  };
  // The reader of a pipe may take any time, and other writers of the log must not wait for that.
  if (logged && !results.empty()) {
    log_->append(*logged, deliver);
  } else {
    deliver();
    if (logged) log_->append(*logged);
  }
  return result;
}

RunResult Deployment::evaluate(const Data& labelled, GroupNames names, Reporting reporting,
                               const Listener& listener, const Prevalence& prevalence,
                               const Evidence& evidence) const {
  const ClassMix checked(prevalence, predictor_.summary());
  tell_each(listener, "caution", cautions_);
  if (options_.independent_groups) names = GroupNames::independent;
  const bool reports = reporting != Reporting::none;
  if (!reports && !evidence.intended_use.empty())
    fail<OptionError>("‹intended_use› is for the model card, so it needs ‹report›");
  Needs needs = needs_of(*this, Needs::Labels::required);
  needs.by = evidence.by;
  needs.watch_labels = [&](const LabelOrigin& found) {
    mind_measured_labels(found, predictor_.summary(), listener);
  };
  NewRows input(predictor_, labelled, needs, {reporting, reports, reports && support_}, listener);
  std::optional<RunReport> report;
  if (reports) {
    ReportOptions how =
        report_options(name_in_report(labelled), input.thumbnails, input.maps, reporting);
    how.intended_use = evidence.intended_use;
    how.evaluated_with = as_options(names, prevalence, evidence);
    report.emplace(predictor_, std::move(how));
  }
  const auto observe = [&](const Rows& rows, const Prediction& prediction,
                           std::span<const std::int32_t> labels) {
    if (report) report->add(rows, prediction, labels);
    if (report && support_ && report->shows_more_explained())
      report->add_explained(rows, prediction,
                            support_->explainer.explain(input.schema(), rows, prediction, rule_),
                            labels);
    input.advance(rows.size());
  };
  const Evaluation result = coverset::evaluate(predictor_, *input.values, rule_, predicting_,
                                               observe, names, prevalence, evidence.by);
  if (result.unknown.rows > 0)
    tell(listener, "unknown-labels", describe(result.unknown, predictor_.summary()));
  tell_each(listener, "left-out", result.warnings);
  tell_each(listener, "unreadable", result.unreadable, Severity::error);
  if (!result.unreadable.empty()) {
    tell(listener, "unreadable",
         fmt::format("{} images cannot be read, and were left out", result.unreadable.size()),
         Severity::error);
  }
  sound_alarms(*this, result, listener);
  Account account = input.schema().account;
  const std::string unit = input.schema().pooled ? "bags" : "rows";
  count_left_out(account, "support " + unit, result.support_rows);
  count_left_out(account, "near-copied " + unit, result.near_copy_rows);
  count_left_out(account, "support patients' " + unit, result.support_group_rows);
  count_left_out(account, "unreadable " + unit, result.unreadable.size());
  return {result.shift, result, report ? report->html(result) : "", {}, std::move(account)};
}

}  // namespace coverset
