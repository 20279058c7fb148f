#include "conformal/classifier.h"

#include <oneapi/tbb/parallel_for.h>

#include <cmath>
#include <numbers>

#include "base/checkpoint.h"
#include "base/fail.h"
#include "base/vectors.h"

namespace coverset {
namespace {

Classifier::Answers answers_for(std::size_t rows, std::size_t classes) {
  return {.logits = Matrix<double>(rows, classes),
          .probabilities = Matrix<float>(rows, classes),
          .best = std::vector<std::int32_t>(rows),
          .novelty = {}};
}

Classifier::Answers as_given(MatrixView<float> rows, Content content) {
  auto answers = answers_for(rows.rows, rows.cols);
  std::vector<double> masses(rows.cols);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    const auto row = rows.row(i);
    answers.best[i] = index_of_largest(row);
    double total = 0;
    for (std::size_t c = 0; c < row.size(); ++c) {
      const double value = row[c];
      const bool is_logit = content == Content::logits;
      answers.logits(i, c) = is_logit ? value : std::log(value);
      total += masses[c] = is_logit ? std::exp(value - row[answers.best[i]]) : value;
    }
    for (std::size_t c = 0; c < row.size(); ++c) {
      answers.probabilities(i, c) = static_cast<float>(masses[c] / total);
    }
  }
  return answers;
}

Classifier::Answers findings_as_given(MatrixView<float> rows, Content content) {
  auto answers = answers_for(rows.rows, 2 * rows.cols);
  for (std::size_t i = 0; i < rows.rows; ++i) {
    for (std::size_t k = 0; const double value : rows.row(i)) {
      const bool is_logit = content == Content::logits;
      answers.logits(i, k) = is_logit ? value : std::log(value);
      answers.logits(i, rows.cols + k++) = is_logit ? 0 : std::log1p(-value);
    }
  }
  return answers;
}

Classifier::Answers added_up(Classifier::Answers by_column, std::span<const std::int32_t> labels) {
  const std::size_t rows = by_column.best.size();
  auto answers = answers_for(rows, static_cast<std::size_t>(std::ranges::max(labels)) + 1);
  std::ranges::fill(answers.logits.flat(), -HUGE_VAL);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t c = 0; const std::int32_t label : labels) {
      double& sum = answers.logits(i, label);
      sum = log_sum_exp(std::array{sum, by_column.logits(i, c)});
      answers.probabilities(i, label) += by_column.probabilities(i, c++);
    }
    answers.best[i] = index_of_largest(answers.logits.row(i));
  }
  answers.novelty = std::move(by_column.novelty);
  return answers;
}

}  // namespace

bool Batch::predict(const Model& model, kernels::Chunk& chunk) const {
  for (std::size_t t = 0; t < size(); ++t) chunk.sources[t] = source(t);
  return model.predict(values, chunk);
}

void Classifier::Answers::copy_to(Prediction& out, std::size_t first) const {
  std::ranges::copy(probabilities.flat(), &out.probabilities(first, 0));
  std::ranges::copy(best, &out.best[first]);
  std::fill_n(&out.familiarity[first], best.size(), NAN);
}

Classifier::Classifier(const Model* model, ColumnMeaning columns)
    : model_(model), columns_(columns), chunks_([this] { return model_->make_chunk(); }) {}

std::optional<Classifier::Answers> Classifier::answer(const Batch& batch) const {
  auto answers = by_column(batch);
  if (answers && columns_.findings) {
    answers->probabilities = {batch.size(), answers->logits.cols() / 2};
    for (std::size_t i = 0; i < batch.size(); ++i) {
      answers->best[i] = fill_finding_probabilities(
          [&](std::size_t c) { return answers->logits(i, c); }, answers->probabilities.row(i));
    }
  }
  if (!answers || columns_.labels.empty()) return answers;
  return added_up(std::move(*answers), columns_.labels);
}

std::optional<Classifier::Answers> Classifier::by_column(const Batch& batch) const {
  const MatrixView<float> rows = batch.values;
  if (!model_) return (columns_.findings ? findings_as_given : as_given)(rows, batch.content);
  kernels::Chunk& chunk = chunks_.local();
  if (!batch.predict(*model_, chunk)) return std::nullopt;
  auto answers = answers_for(rows.rows, chunk.logits.rows());
  for (std::size_t t = 0; t < rows.rows; ++t) {
    for (std::size_t c = 0; c < chunk.logits.rows(); ++c) {
      answers.logits(t, c) = chunk.logits(c, t) * std::numbers::ln2;
      answers.probabilities(t, c) = chunk.probabilities(c, t);
    }
    answers.best[t] = chunk.best[t];
    if (model_->has_novelty()) answers.novelty.push_back(chunk.novelty[t]);
  }
  return answers;
}

HeldOut hold_out(const Model* model, const Dataset& dataset, std::span<const std::size_t> rows,
                 std::size_t classes, std::vector<double>& novelty,
                 std::span<const std::int32_t> sources, ColumnMeaning columns) {
  HeldOut held{Matrix<double>(rows.size(), classes), std::vector<std::int32_t>(rows.size())};
  novelty.resize(model && model->has_novelty() ? rows.size() : 0);
  const Classifier classifier(model, columns);
  tbb::parallel_for(std::size_t{0}, rows.size(), kernels::chunk_rows, [&](std::size_t first) {
    checkpoint();
    const auto chunk = rows.subspan(first, std::min(kernels::chunk_rows, rows.size() - first));
    const auto answers =
        classifier.answer({pick(dataset.rows.values, chunk), dataset.schema.content,
                           sources.empty() ? sources : sources.subspan(first, chunk.size())});
    if (!answers)
      fail("{}: a row's features are all zero or not finite. Correct or remove that row",
           dataset.schema.origin);
    std::ranges::copy(answers->logits.flat(), &held.logits(first, 0));
    std::ranges::copy(answers->best, &held.best[first]);
    if (!novelty.empty()) std::ranges::copy(answers->novelty, &novelty[first]);
  });
  return held;
}

}  // namespace coverset
