#include <fmt/ranges.h>

#include "console.h"
#include "coverset/error.h"
#include "expert_text.h"
#include "summary_text.h"

namespace coverset::cli {
namespace {

std::string as_text(const Summary& summary) {
  const std::vector<double> alphas = summary.rates(summary.options.alpha);
  TextRow ranges{"likely coverage"};
  for (std::size_t c = 0; c < summary.named_classes().size(); ++c) {
    const Interval range = likely_coverage(summary, c, alphas[c]);
    ranges.push_back(fmt::format("{}{:.1f}% to {:.1f}%",
                                 summary.outcomes.is_as_one(c) ? "as one, " : "", 100 * range.low,
                                 100 * range.high));
  }
  const bool by_class = is_by_class(summary.options.guarantee);
  std::string text = summary_text(summary, by_class ? ranges : TextRow{});
  text += paragraph(fmt::format("Limits: {}", fmt::join(describe_limits(summary), " ")));
  text += paragraph(
      fmt::format("Likely coverage: the guarantee is an average, and your support set may be "
                  "luckier or less lucky than that. For 9 support sets in 10, coverage is {}.",
                  by_class ? "in the range above" : ranges[1]));
  text += fmt::format("Input: {} of width {}", name_of(summary.content), summary.width);
  if (const auto& encoder = summary.encoder) {
    text +=
        fmt::format(", or images through {} (weights {:.12}){}",
                    fmt::join(encoder->locations, " and "), encoder->weights,
                    encoder->is_rounded() ? fmt::format(", run in {}", encoder->precision()) : "");
    for (std::size_t k = 0; const std::string& location : encoder->locations) {
      if (k < encoder->commits.size() && !encoder->commits[k].empty())
        text += fmt::format("\nHub commit of {}: {}", location, encoder->commits[k]);
      ++k;
    }
  }
  if (summary.encoder && summary.encoder->pixel_rules > 0)
    text += fmt::format("\nPixel rules: {}", summary.encoder->pixel_rules);
  return text + '\n' + paragraph("Privacy: " + describe_contents(summary));
}

}  // namespace

void run_inspect(const Arguments& arguments, const Listener& listener) {
  if (Expert::is_file(arguments.predictor)) {
    if (!arguments.report.empty())
      throw OptionError("an expert promises nothing, so it has no model card. Give a predictor");
    const ExpertSummary expert = Expert::load(arguments.predictor).summary;
    fmt::print("{}", arguments.json ? json_of(expert) : expert_text(expert));
    return;
  }
  const Summary summary = Predictor::load(arguments.predictor).summary();
  for (const Notice& notice : workflow::weaknesses(summary)) listener.notice(notice);
  if (!arguments.report.empty())
    write_report(model_card_html(summary, arguments.evidence.intended_use, as_flag),
                 arguments.report);
  fmt::print("{}", arguments.json ? json_of(summary, as_flag) : as_text(summary));
}

}  // namespace coverset::cli
