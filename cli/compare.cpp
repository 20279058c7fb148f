#include <fmt/format.h>

#include "comparison_text.h"
#include "console.h"
#include "coverset/error.h"

namespace coverset::cli {

void run_compare(const Arguments& arguments, const Listener& listener) {
  CompareOptions options = arguments.compare;
  options.seed = arguments.seed;
  for (const std::string& text : arguments.outcomes)
    options.outcomes.push_back(OutcomeOption::parse(text));
  if (!arguments.reading.read.labels.empty() &&
      arguments.inputs.size() + arguments.tests.size() > 1)
    throw OptionError(
        "--labels goes with one data set, and several were given. Put each one's labels in its own "
        "file, or compare them one at a time");
  const Comparison::Sink write =
      arguments.output.empty()
          ? nullptr
          : open_runs(arguments.output, {arguments.inputs.begin(), arguments.inputs.end()});
  const Comparison comparison =
      workflow::compare(arguments.data_at_each(arguments.inputs),
                        arguments.data_at_each(arguments.tests), options, listener);
  const Tick tick = listener.stages ? listener.stages("comparing", comparison.runs()) : Tick();
  const std::vector<Report> reports = comparison.run([&](std::span<const Run> runs) {
    if (write) write(runs);
    for (std::size_t i = 0; tick && i < runs.size(); ++i) tick();
  });
  if (!arguments.report.empty())
    write_report(comparison_html(comparison, reports, as_flag), arguments.report);
  fmt::print("{}", comparison_text(comparison, reports));
}

}  // namespace coverset::cli
