#include "coverset/predictor.h"
#include "base/checkpoint.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "base/blas.h"
#include "base/fail.h"
#include "base/pipeline.h"
#include "base/text.h"
#include "conformal/fitted.h"
#include "coverset/bags.h"
#include "coverset/threads.h"
#include "data/blocks.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/own_features.h"
#include "data/provenance.h"
#include "data/rows.h"
#include "decide/acceptance.h"
#include "decide/grades.h"
#include "solvers/probe.h"

namespace coverset {
namespace {

/// The rows that a stream may have under way at once take about this much.
constexpr std::size_t stream_bytes = std::size_t{32} << 20;

/// Where each of the predictor's classes is among a classifier's columns. Empty if in order.
std::vector<std::size_t> column_order(const Schema& schema, const Summary& summary) {
  if (schema.content == Content::features || schema.classes.empty()) return summary.class_columns;
  const std::vector<std::string>& classes = summary.named_classes();
  std::vector<std::size_t> order;
  const NameIndex index(schema.classes);
  for (const std::string& name : classes) {
    const auto column = index.find(name);
    if (!column || schema.classes.size() != classes.size()) {
      fail("{}: its classes ({}) are not the predictor's ({})", schema.origin,
           listed(schema.classes), listed(classes));
    }
    order.push_back(static_cast<std::size_t>(*column));
  }
  if (std::ranges::is_sorted(order)) order.clear();
  return order;
}

std::optional<std::size_t> spare_column(const Schema& schema, const Summary& summary) {
  if (summary.findings.empty() || schema.classes.size() != schema.width) return std::nullopt;
  return no_finding_column(schema.content, schema.classes, summary.findings);
}

/// The rows with their columns in `order`, and a harmless stand-in for each unreadable one.
Matrix<float> rearranged(const Rows& rows, std::span<const std::size_t> order) {
  Matrix<float> values = rows.values;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t c = 0; c < order.size(); ++c) values(i, c) = rows.values(i, order[c]);
    if (!rows.readable(i)) std::ranges::fill(values.row(i), 1);
  }
  return values;
}

/// Each row's index among the support's sources, or -1. Empty if they play no part.
std::vector<std::int32_t> source_indices(const Fitted& fitted, const Schema& schema,
                                         std::size_t rows, std::span<const std::string> sources) {
  const Summary& summary = fitted.saved.summary;
  if (summary.sources.empty()) return {};
  // The other guarantees already suppose that new rows are like the support.
  const bool implied = summary.sources.size() == 1 && !is_by_source(summary.options.guarantee);
  std::vector<std::int32_t> indices(rows, implied ? 0 : -1);
  if (sources.empty() && !implied && !indices.empty()) {
    fail(
        "{}: this predictor needs each row's source, and was calibrated on {}. Give a `source` "
        "column, or ‹source=NAME›",
        schema.origin, listed(source_names(summary)));
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!trimmed(sources[i]).empty()) indices[i] = fitted.sources.find(sources[i]).value_or(-1);
  }
  return indices;
}

void keep_every_label(Prediction& prediction, std::size_t row) {
  std::ranges::fill(prediction.p_values.row(row), 1);
  std::ranges::fill(prediction.by_class().row(row), 1);
}

void flag_new_sources(const Summary& summary, std::span<const std::int32_t> sources,
                      Prediction& prediction) {
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const bool is_new = sources[i] < 0 || std::ranges::max(summary.sources[sources[i]].ranked) == 0;
    prediction.new_source.push_back(is_new);
    if (is_new && is_by_source(summary.options.guarantee)) keep_every_label(prediction, i);
  }
}

void flag_returning(const Predictor& predictor, const Rows& rows, Prediction& prediction) {
  bool is_returning = false;
  for (std::size_t i = 0; i < rows.groups.size(); ++i) {
    if (i == 0 || rows.groups[i] != rows.groups[i - 1])
      is_returning = !group_of(rows, i).empty() && predictor.in_support_group(rows.groups[i]);
    prediction.returning.push_back(is_returning);
  }
}

void flag_small_bags(const SizeCounts& support, const Rows& rows, Prediction& prediction) {
  std::size_t bags = 0;
  for (const auto& [size, count] : support) bags += count;
  std::size_t usual = 0;  // At least 95% of the support's bags have so many rows.
  for (std::size_t smaller = 0; const auto& [size, count] : support) {
    if (20 * smaller <= bags) usual = size;
    smaller += count;
  }
  for (const std::size_t size : rows.bag_sizes)
    prediction.small_bag.push_back(size > 0 && size < usual);
}

void finish_row(const Outcomes& outcomes, Prediction& prediction, std::size_t row) {
  const auto by_class = prediction.by_class().row(row);
  // Classes that are calibrated as one share their outcome's score, unlike findings.
  for (std::size_t c = 0; !outcomes.empty() && c < outcomes.first_as_one.size(); ++c)
    by_class[c] = by_class[outcomes.first_as_one[c]];
  if (prediction.least_alpha > 0) {
    for (double& p : by_class) p = kept(p, prediction.least_alpha) ? p : 0;
  }
  const auto p_values = prediction.p_values.row(row);
  if (!prediction.outcome_of.empty()) std::ranges::fill(p_values, 0);
  for (std::size_t c = 0; const std::int32_t outcome : prediction.outcome_of)
    p_values[outcome] = std::max(p_values[outcome], by_class[c++]);
  if (prediction.findings) std::ranges::copy(by_class.first(p_values.size()), p_values.begin());
  if (prediction.graded) fill_gaps(p_values);
}

/// Nothing if a feature row is bad. Finding that out is a by-product of normalising.
std::optional<Prediction> run(const Fitted& fitted, MatrixView<float> rows, Content content,
                              std::span<const std::int32_t> sources,
                              const PredictOptions& options) {
  if (!(options.least_alpha >= 0 && options.least_alpha < 1))
    fail<OptionError>("the least alpha is {}; it must be at least 0 and below 1",
                      options.least_alpha);
  const Summary& summary = fitted.saved.summary;
  check_smoothing(summary, options.smooth);
  const Engine& engine = fitted.engine();
  const std::size_t labels = summary.labels().size();
  Prediction prediction{.p_values = Matrix<double>::uninitialised(rows.rows, labels),
                        .probabilities = Matrix<float>::uninitialised(rows.rows, labels),
                        .best = std::vector<std::int32_t>(rows.rows),
                        .familiarity = std::vector<double>(rows.rows),
                        .unfamiliar_level = unfamiliar_level_of(summary.ranked_rows),
                        .least_alpha = options.least_alpha,
                        .graded = !summary.options.ordered.empty(),
                        .outcome_of = summary.outcomes.of_class,
                        .findings = !summary.findings.empty()};
  if (!summary.outcomes.empty() || prediction.findings)
    prediction.class_p_values = Matrix<double>::uninitialised(rows.rows, summary.classes.size());
  if (summary.acceptance) prediction.threshold = summary.acceptance->threshold.value_or(HUGE_VAL);
  const blas::SingleThreaded once_for_all_chunks;
  const std::size_t chunk_rows = engine.rows_at_once();
  std::atomic<bool> sound = true;
  tbb::parallel_for(std::size_t{0}, rows.rows, chunk_rows, [&](std::size_t first) {
    checkpoint();
    const auto chunk = rows.slice(first, std::min(chunk_rows, rows.rows - first));
    const Batch batch{chunk, content,
                      sources.empty() ? sources : sources.subspan(first, chunk.rows)};
    if (sound && !engine.predict(batch, options, prediction, first)) sound = false;
    if (!sound) return;
    if (fitted.by_centre)
      fitted.by_centre->fill(chunk, std::span(prediction.familiarity).subspan(first));
    for (std::size_t i = first; i < first + chunk.rows; ++i)
      finish_row(summary.outcomes, prediction, i);
  });
  if (!sound) return std::nullopt;
  return prediction;
}

}  // namespace

Predictor::Predictor(std::shared_ptr<const Fitted> fitted) : fitted_(std::move(fitted)) {}

const Summary& Predictor::summary() const { return fitted_->saved.summary; }

std::optional<double> Predictor::seconds_per_row() const {
  const Probe* const probe = probe_of(summary().options);
  if (!probe || summary().options.procedure != Procedure::full) return std::nullopt;
  return time_probe(*probe, fitted_->saved.training).for_fits(classes().size());
}

bool Predictor::has_familiarity() const {
  return has_own_novelty(summary().options) || fitted_->by_centre;
}

std::span<const Suspect> Predictor::suspects() const { return fitted_->saved.suspects; }

bool Predictor::in_support(std::span<const float> features) const {
  return features.size() == summary().width && fitted_->sketches.find(features).has_value();
}

bool Predictor::in_support_group(std::string_view name) const {
  return fitted_->saved.group_hashes.contains(name);
}

std::optional<std::string> Predictor::check(const Schema& schema) const {
  const Summary& own = summary();
  if (is_own_width(schema, own.width)) return check(own_schema(schema));
  if (const auto column = spare_column(schema, own))
    return check(without_column({schema}, schema.classes, *column).schema);
  if ((schema.content == Content::features) != (own.content == Content::features)) {
    fail("{}: it holds {}, and the predictor was fitted on {}", schema.origin,
         name_of(schema.content), name_of(own.content));
  }
  if (own.options.per && !schema.pooled) {
    fail(
        "{}: the predictor gives one answer for each {}, so its rows must be pooled first, with "
        "coverset::pool_rows",
        schema.origin, name_of(*own.options.per));
  }
  check_encoder(schema.origin, schema.encoder, own.encoder, "the predictor");
  check_provenance(schema, own.provenance, "the predictor");
  // The same encoder's features are right, even if the predictor divides them in its own way.
  const bool as_encoded = schema.encoder && own.encoder &&
                          (own.blocks.empty() || schema.blocks == blocks_of(schema.encoder->parts));
  if (!as_encoded && own_width(own.taken_from, schema.width) != own.width)
    check_same_blocks(schema, own.blocks, "the predictor", own.encoder);
  if (schema.width != own.width && own_width(own.taken_from, schema.width) != own.width) {
    fail("{}: every row has width {}, and the predictor needs width {}{}", schema.origin,
         schema.width, own.width,
         own.blocks.empty()
             ? ""
             : fmt::format(", in {}. If fit had ‹add_features›, give that here too"_marked,
                           describe_blocks(own.blocks)));
  }
  if (schema.encoder.has_value() == own.encoder.has_value()) return std::nullopt;
  return fmt::format(
      "{} does not say which encoder made its features. The guarantee holds only if that was {}, "
      "with the same preprocessing.",
      own.encoder ? schema.origin : "the predictor",
      describe((own.encoder ? own.encoder : schema.encoder).value_or(EncoderIdentity{})));
}

Prediction Predictor::predict(const Schema& schema, const Rows& rows,
                              const PredictOptions& options) const {
  check_shape(schema, rows);
  check(schema);
  if (const auto column = spare_column(schema, summary()))
    return predict(without_column({schema, rows}, schema.classes, *column), options);
  if (schema.width != summary().width) {
    Rows own = rows;
    own.values = rows.size() > 0 ? own_values(parts_of_rows(schema, summary()), rows.values)
                                 : Matrix<float>();
    return predict({.origin = schema.origin, .width = summary().width, .pooled = schema.pooled},
                   own, options);
  }
  if (schema.content != Content::features) check_values(schema, rows, !summary().findings.empty());
  const auto order = column_order(schema, summary());
  const bool as_given = order.empty() && rows.problems.empty();
  const Matrix<float> copy = as_given ? Matrix<float>() : rearranged(rows, order);

  const auto sources = source_indices(*fitted_, schema, rows.size(), rows.sources);
  auto prediction = run(*fitted_, as_given ? rows.values : copy, schema.content, sources, options);
  if (!prediction) {
    Schema in_blocks = schema;
    in_blocks.blocks = summary().blocks;
    check_values(in_blocks, rows);
    fail("{}: a row's features are all zero or not finite. Correct or remove that row",
         schema.origin);
  }
  flag_new_sources(summary(), sources, *prediction);
  flag(rows, options, *prediction);
  for (std::size_t i = 0; i < rows.problems.size(); ++i) {
    if (rows.readable(i)) continue;
    keep_every_label(*prediction, i);
    std::ranges::fill(prediction->probabilities.row(i), NAN);
    prediction->best[i] = Prediction::unreadable;
    prediction->familiarity[i] = NAN;
    prediction->bare.resize(rows.size());
    prediction->bare[i] = rows.problems[i] == no_tissue;
  }
  return std::move(*prediction);
}

void Predictor::flag(const Rows& details, const PredictOptions& options,
                     Prediction& prediction) const {
  prediction.incomplete = details.incomplete;
  if (!options.independent_groups) flag_returning(*this, details, prediction);
  flag_small_bags(summary().bag_sizes, details, prediction);
}

Prediction Predictor::predict(const Dataset& batch, const PredictOptions& options) const {
  return predict(batch.schema, batch.rows, options);
}

Prediction Predictor::predict(MatrixView<float> batch, const PredictOptions& options,
                              std::span<const std::string> sources) const {
  const Schema schema{.origin = "the batch", .content = summary().content, .width = batch.cols};
  if (schema.content == Content::features && batch.cols == summary().width &&
      !summary().options.per && (sources.empty() || sources.size() == batch.rows)) {
    const auto indices = source_indices(*fitted_, schema, batch.rows, sources);
    if (auto prediction = run(*fitted_, batch, schema.content, indices, options)) {
      flag_new_sources(summary(), indices, *prediction);
      return std::move(*prediction);
    }
  }
  Rows rows{.values = Matrix<float>::uninitialised(batch.rows, batch.cols),
            .sources = {sources.begin(), sources.end()}};
  std::copy_n(batch.data, batch.rows * batch.cols, rows.values.data());
  return predict(schema, rows, options);
}

void Predictor::predict(RowSource& source, const PredictOptions& options, const Sink& sink) const {
  struct Part {
    Rows rows;
    Prediction prediction;
  };
  check(source.schema());
  const std::size_t chunk_rows = fitted_->engine().rows_at_once();
  const std::size_t batch_bytes =
      chunk_rows * (4 * summary().width + 12 * classes().size() + 8 * summary().classes.size());
  const std::size_t batches =
      std::clamp<std::size_t>(stream_bytes / batch_bytes, 2, 4 * ThreadLimit::current());

  const auto read = [&]() -> std::optional<Part> {
    Rows rows = source.read(chunk_rows);
    if (rows.size() == 0) return std::nullopt;
    return Part{std::move(rows), {}};
  };
  const blas::SingleThreaded once_for_all_batches;
  run_in_order<Part>(
      batches, read,
      [&](Part& part) { part.prediction = predict(source.schema(), part.rows, options); },
      [&](const Part& part) { sink(part.rows, part.prediction); });
}

}  // namespace coverset
