#include <fmt/format.h>

#include "console.h"
#include "coverset/threads.h"
#include "summary_text.h"

namespace coverset::cli {

void run_fit(const Arguments& arguments, const Listener& listener) {
  FitOptions options = arguments.fit;
  options.seed = arguments.seed;
  options.independent_groups = arguments.independent_groups;
  if (!arguments.alpha.empty()) options.alpha = Alpha::parse(arguments.alpha);
  for (const std::string& text : arguments.outcomes)
    options.outcomes.push_back(OutcomeOption::parse(text));
  std::vector<Expert> experts;
  experts.reserve(arguments.experts.size());
  for (const auto& path : arguments.experts) experts.push_back(Expert::load(path));
  Listener once = listener;
  once.notice = [&](const Notice& notice) {
    const bool in_summary = notice.code == "support-rows" && !arguments.quiet;
    if (!in_summary) listener.notice(notice);
  };
  const std::vector<Data> calibrating = arguments.data_at_each(arguments.inputs);
  std::vector<Data> teaching = arguments.data_at_each(arguments.train_only);
  for (Data& data : teaching) data.given = {};
  const workflow::FitInputs inputs{{calibrating.begin(), calibrating.end()},
                                   {teaching.begin(), teaching.end()}};
  const auto [predictor, support, accounts] = workflow::fit_inputs(inputs, options, experts, once);
  predictor.save(arguments.output);
  if (!arguments.suspects.empty()) write_suspects(predictor, support->rows, arguments.suspects);
  if (arguments.quiet) return;
  for (const auto& [origin, only_trains, account] : accounts) {
    if (accounts.size() > 1)
      fmt::print("{}{}:\n", printable(origin), only_trains ? ", which only trains" : "");
    fmt::print("{}", account_text(account));
  }
  fmt::print("{}", fit_text(predictor.summary(), arguments.output.string()));
  if (const auto seconds = predictor.seconds_per_row()) {
    report_progress(
        fmt::format("note: this solver is refitted for each new row and each label, so 1,000 rows "
                    "will take about {}",
                    duration_text(1000 * *seconds / static_cast<double>(ThreadLimit::current()))));
  }
}

}  // namespace coverset::cli
