#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "base/text.h"
#include "data/rows.h"
#include "fitting/ensemble.h"
#include "fitting/label_doubts.h"
#include "fitting/resolve.h"
#include "grouping/unnamed_patients.h"
#include "solvers/experts/checks.h"
#include "workflow/fit_inputs.h"
#include "workflow/listening.h"

namespace coverset::workflow {

std::vector<Notice> weaknesses(const Summary& summary) {
  std::vector<Notice> all;
  if (auto text = describe_ways_out(summary))
    all.push_back({"too-few-labels", Severity::warning, std::move(*text)});
  for (std::string& text : describe_cautions(summary, {}))
    all.push_back({"caution", Severity::warning, std::move(text)});
  return all;
}

Fitting fit(const Data& support, FitOptions options, std::span<const Expert> experts,
            const Listener& listener) {
  return fit_inputs({{support}}, std::move(options), experts, listener);
}

Fitting fit_inputs(const FitInputs& inputs, FitOptions options, std::span<const Expert> experts,
                   const Listener& listener) {
  const bool has_prompts = !inputs.support.empty() && !inputs.support[0].get().prompts.empty();
  if (!experts.empty()) options = for_experts(options);
  options.validate();
  if (rule_for(options).combines_experts && has_prompts)
    fail<OptionError>("an ensemble does not use prompts. Leave out ‹prompts›");
  const auto gives_blocks = [](const Data& data) { return data.read.blocks.size() > 1; };
  if (options.solver && !rule_for(options).takes_blocks &&
      std::ranges::any_of(inputs.support, gives_blocks))
    fail<OptionError>("the {} solver gives ‹blocks› no weights. Leave it out, or use ridge",
                      name_of(*options.solver));
  if (options.solver && !inputs.train_only.empty()) check_takes_train_only(options);
  if (!experts.empty()) check_experts(experts);
  Needs needs =
      experts.empty() ? Needs() : needs_encoder(experts[0].origin, experts[0].summary.encoder);
  needs.per = options.per;
  needs.pool = options.pool;
  // Once, and for images before they are encoded.
  bool doubted = false;
  const auto doubt = [&](const Schema& schema, const Rows& rows) {
    if (!std::exchange(doubted, true))
      tell_each(listener, "input", label_doubts(schema, rows, options));
  };
  const auto labels = [&](const Schema& schema, const Rows& rows) {
    check_all_told(schema, rows, options);
    doubt(schema, rows);
    auto classes = experts.empty() ? support_labels(schema, rows) : support_classes(schema, rows);
    if (has_prompts) check_takes_prompts(schema, rows);
    if (experts.empty()) check_classes(schema, rows, classes, options);
    check_sources(schema, rows, options);
    return classes;
  };
  const auto shape = [&](const Schema& schema, std::size_t rows, const Rows& known) {
    if (!experts.empty()) check_experts(experts, &schema);
    // Before they are pooled, rows may be any number.
    check_support(schema, options.per && !schema.pooled ? std::min<std::size_t>(rows, 1) : rows,
                  options);
    if (!options.ignore_groups) check_names_for_patients(schema, known);
  };
  FitRows read = read_inputs(inputs, needs, {labels, shape}, options, listener);
  auto rows = std::make_shared<const Dataset>(std::move(read.support));
  check_all_told(rows->schema, rows->rows, options);
  doubt(rows->schema, rows->rows);
  if (auto text = doubt_incomplete_bags(rows->schema, rows->rows))
    tell(listener, "input", std::move(*text));
  Forecast forecast;
  if (listener.forecast) forecast = [&](double seconds) { listener.forecast("training", seconds); };
  const Predictor predictor = read.train_only
                                  ? fit_with_train_only(*rows, *read.train_only, options, forecast)
                              : experts.empty() ? coverset::fit(*rows, options, forecast)
                                                : fit_ensemble(*rows, experts, options);

  const Summary& summary = predictor.summary();
  if (const double alpha = options.alpha.overall; alpha > 0.5)
    tell(listener, "caution",
         fmt::format("‹alpha={}› lets {:g}% of the sets lack the true label. If you meant that as "
                     "the coverage, give ‹alpha={:g}›"_marked,
                     alpha, 100 * alpha, 1 - alpha));
  for (const Notice& notice : weaknesses(summary)) tell(listener, notice.code, notice.text);
  if (const auto size = describe_size(summary)) tell(listener, "support-rows", *size);
  tell_each(listener, "support-rows", describe_changes(summary));
  return {predictor, std::move(rows), std::move(read.accounts)};
}

}  // namespace coverset::workflow
