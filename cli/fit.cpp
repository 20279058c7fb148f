#include <fmt/format.h>

#include "console.h"
#include "coverset/predictor.h"
#include "coverset/threads.h"
#include "labelled.h"
#include "summary_text.h"

namespace coverset::cli {

ExitStatus run_fit(const Arguments& arguments) {
  FitOptions options = arguments.fit;
  options.seed = arguments.seed;
  if (!arguments.alpha.empty()) options.alpha = Alpha::parse(arguments.alpha);
  options.validate();

  const auto labels = [&](const Schema& schema, const Rows& rows) {
    auto classes = support_classes(schema, rows);
    options.alpha.resolve(classes);
    return classes;
  };
  const auto shape = [&](const Schema& schema, std::size_t rows, const Rows& /*known*/) {
    check_support(schema, rows, options);
  };
  const Dataset support = read_labelled(arguments, {labels, shape});
  const Predictor predictor = fit(
      support, options, [&](double seconds) { announce(arguments.quiet, "training", seconds); });
  predictor.save(arguments.output);
  warn_of_weaknesses(predictor.summary());
  if (arguments.quiet) return done;
  fmt::print("{}", summary_text(predictor.summary()));
  if (const auto seconds = predictor.seconds_per_row()) {
    note(fmt::format(
        "every new row is refitted once for each label, so 1,000 rows will take about {}",
        duration_text(1000 * *seconds / static_cast<double>(ThreadLimit::current()))));
  }
  return done;
}

}  // namespace coverset::cli
