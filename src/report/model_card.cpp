// The headings are those of the Model Facts label (Sendak et al., 2020).
#include "report/model_card.h"

#include <fmt/ranges.h>

#include "report/page.h"
#include "report/rate_table.h"
#include "report/row_plots.h"
#include "wording/phrases.h"

namespace coverset {
namespace report {
namespace {

class CommandLine {
 public:
  explicit CommandLine(std::string start) : text(std::move(start)) {}

  void add(bool is_given, const std::string& name, const std::string& value = {}) {
    if (is_given) text += ' ' + as_flag({name, value});
  }
  void add(const std::string& name, const std::optional<double>& number) {
    add(number.has_value(), name, fmt::to_string(number.value_or(0)));
  }
  template <class Enum>
  void add_unless(Enum usual, const std::string& name, Enum value) {
    add(value != usual, name, std::string(name_of(value)));
  }

  std::string text;
};

/// A model in a folder goes by its name, since its path may say whose machine it is on.
std::vector<std::string> encoders_of(const EncoderIdentity& encoder) {
  std::vector<std::string> names;
  for (std::size_t k = 0; std::string name : encoder.locations) {
    if (name.starts_with('/')) name.erase(0, name.rfind('/') + 1);
    if (k < encoder.commits.size() && !encoder.commits[k].empty() && name.find('@') == name.npos)
      name.insert(std::min(name.find(':'), name.size()), '@' + encoder.commits[k]);
    names.push_back(name);
    ++k;
  }
  return names;
}

std::string fit_command(const Summary& summary) {
  const FitOptions& options = summary.options;
  const FitOptions usual;
  CommandLine line("coverset fit SUPPORT -o model.cset");
  const EncoderIdentity encoder = summary.encoder.value_or(EncoderIdentity());
  for (const std::string& name : encoders_of(encoder)) line.add(true, "encoder", name);
  line.add(encoder.views > 1, "views", std::to_string(encoder.views));
  line.add(summary.encoder && !encoder.is_rounded(), "precision", "float32");
  line.add(summary.encoder && summary.has_prototypes, "prompts", "PROMPTS.csv");
  if (const auto& tiling = summary.provenance.tiling; tiling && summary.encoder) {
    line.add("mpp", tiling->mpp);
    line.add(true, "tile", std::to_string(tiling->pixels));
  }
  line.add(!summary.group_by.empty(), "group_by", summary.group_by);
  line.add(true, "alpha", options.alpha.text());
  line.add_unless(usual.guarantee, "guarantee", options.guarantee);
  line.add(options.solver.has_value(), "solver",
           std::string(name_of(options.solver.value_or(Solver::ridge))));
  line.add(summary.ensemble && summary.ensemble->trained_rows == 0, "experts", "EXPERTS");
  line.add_unless(usual.combine, "combine", options.combine);
  line.add(options.solver && options.procedure == Procedure::split, "procedure", "split");
  line.add(options.procedure == Procedure::full, "procedure", "full");
  line.add_unless(usual.chosen_score(), "score", options.chosen_score());
  line.add(!options.randomised, "deterministic");
  line.add_unless(usual.count, "count", options.count);
  line.add(options.ignore_groups, "ignore_groups");
  if (options.visual_weight != usual.visual_weight)
    line.add("visual_weight", options.visual_weight);
  line.add(!options.ordered.empty(), "ordered", fmt::to_string(fmt::join(options.ordered, ",")));
  for (const auto& [name, classes] : options.outcomes)
    line.add(true, "outcome", fmt::format("{}={}", name, fmt::join(classes, ",")));
  line.add(options.all_findings, "all_findings");
  for (const std::string& name : options.as_one) line.add(true, "as_one", name);
  line.add("confidence", options.confidence);
  line.add("max_error", options.max_error);
  line.add(options.per.has_value(), "per", std::string(name_of(options.per.value_or(Per::group))));
  line.add_unless(usual.pool, "pool", options.pool);
  line.add(summary.train_only_rows > 0, "train_only", "OTHERS");
  if (options.cannot_tell)
    line.add(true, "cannot_tell", std::string(name_of(*options.cannot_tell)));
  line.add(true, "seed", std::to_string(options.seed));
  return line.text;
}

std::string evaluate_command(const ReportOptions& options) {
  CommandLine line("coverset evaluate model.cset TEST");
  line.add(true, "report", "report.html");
  line.add(true, "alpha", options.alpha.text());
  line.add(options.plain_sets, "plain_sets");
  line.add(options.never_empty, "never_empty");
  line.add(options.predicting.smooth, "smooth");
  line.add(options.predicting.smooth, "seed", std::to_string(options.predicting.seed));
  for (const auto& [name, value] : options.evaluated_with) line.add(true, name, value);
  return line.text;
}

Markup support_table(const Summary& summary, const Alpha& alpha) {
  const std::vector<double> rates = summary.rates(alpha);
  const bool has_own = is_by_class(summary.options.guarantee) && !summary.options.max_error;
  RateTable table{summary.findings.empty() ? "Class" : "Finding", "Labelled", "Patients",
                  "Promised", "Likely coverage"};
  for (std::size_t c = 0; c < std::min(summary.named_classes().size(), most_rows); ++c) {
    const std::string outcome =
        summary.outcomes.empty() ? "" : " (" + summary.labels()[summary.outcomes.of(c)] + ')';
    table.row(summary.classes[c] + outcome, count_text(summary.by_class[c].rows))
        .text(count_text(summary.by_class[c].groups));
    if (!has_own || summary.outcomes.is_as_one(c)) {
      table.text("–").text("–");
      continue;
    }
    const auto [low, high] = likely_coverage(summary, c, rates[c]);
    table.text(percent(1 - rates[c])).text(percent(low, 0) + " to " + percent(high, 0));
  }
  return figure("The support set",
                "For 9 support sets in 10 of this size, a class's coverage is in the likely range. "
                "A dash means that it has no promise of its own.",
                table.html());
}

Markup mechanism(const Summary& summary, const Alpha& alpha) {
  std::vector<std::string> facts{
      "Output: for each case, the labels that cannot be ruled out, and a decision or a request for "
      "review.",
      fmt::format("Method: {}.", describe_method(summary))};
  if (const auto& encoder = summary.encoder) {
    facts.push_back(fmt::format("Encoder: {}, frozen. Its weights have the hash {}.",
                                fmt::join(encoders_of(*encoder), " and "), encoder->weights));
  } else {
    facts.push_back(fmt::format("Input: {} {} for each case, from a model that is not recorded.",
                                summary.width, name_of(summary.content)));
  }
  facts.push_back(fmt::format(
      "Fitted on: {}{}.", people(summary.rows, summary.groups, uses_groups(summary), summary),
      summary.sources.empty() ? "" : fmt::format(", from {} sources", summary.sources.size())));
  if (summary.train_only_rows > 0)
    facts.push_back(fmt::format("Also trained on: {} more {}, which do not calibrate it.",
                                count_text(summary.train_only_rows), answered_units(summary)));
  return list(facts) + support_table(summary, alpha);
}

Markup card_warnings(const Summary& summary, const ReportOptions& options) {
  Markup all = paragraph("The promise has these limits.") + list(describe_limits(summary));
  for (const std::string& text : describe_cautions(summary, options.predicting, options.alpha))
    all += warning(spelled(text, options.spell));
  return all;
}

}  // namespace

Markup promise_paragraphs(const Summary& summary, const Alpha& alpha) {
  Markup all = paragraph(describe_guarantee(summary, alpha));
  for (const std::string& text : describe_costs(summary)) all += paragraph(text);
  return all;
}

std::string people(std::size_t rows, std::size_t groups, bool known, const Summary& summary) {
  std::string counted = fmt::format("{} {}", count_text(rows), answered_units(summary));
  if (summary.options.per == Per::group || (!known && groups == rows)) return counted;
  if (groups == rows) return counted + ", each of a different patient";
  return fmt::format("{} of {} patients", counted, count_text(groups));
}

Markup card_sections(const Summary& summary, const ReportOptions& options,
                     const Evaluation* evaluation) {
  const Markup performance =
      evaluation != nullptr
          ? evidence_tables(summary, *evaluation)
          : paragraph(fmt::format(
                "It has not been tested on other patients here. From the support set alone, a set "
                "is estimated to hold {:.2f} of {} labels.",
                summary.estimated_size, summary.labels().size()));
  const Markup uses =
      paragraph("Intended use: " +
                (options.intended_use.empty() ? "not stated." : options.intended_use)) +
      paragraph(
          "A person must decide each case that goes to review. coverset is research "
          "software, not a medical device.");
  const Markup reproduction =
      paragraph(
          "Made by coverset " COVERSET_VERSION
          ". To repeat it, run this on the same files, with any options that you gave to read "
          "them. For stored features, leave out the encoder's options.") +
      markup("<pre>{}{}</pre>\n", fit_command(summary),
             evaluation != nullptr ? Markup{"\n" + escaped(evaluate_command(options))} : Markup()) +
      paragraph(
          "This card holds no ids or images. Its headings are those of the Model Facts label "
          "of Sendak, Gao, Brajer and Balu (npj Digital Medicine, 2020).");
  return section("Mechanism", mechanism(summary, options.alpha)) +
         section("Validation and performance", performance) + section("Uses and directions", uses) +
         section("Warnings", card_warnings(summary, options)) +
         section("Other information", reproduction);
}

}  // namespace report

std::string model_card_html(const Summary& summary, const std::string& intended_use,
                            const Speller& spell) {
  using namespace report;
  const ReportOptions options{
      .input = {}, .alpha = summary.options.alpha, .spell = spell, .intended_use = intended_use};
  return page("Model card", Verdict::unknown,
              "This card describes a predictor. It has no results from a test on other patients.",
              section("Summary", promise_paragraphs(summary, options.alpha)) +
                  card_sections(summary, options, nullptr));
}

}  // namespace coverset
