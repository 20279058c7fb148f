// The tables that a paper or a review board asks for.
#include "coverset/answers.h"
#include "report/model_card.h"
#include "report/page.h"
#include "report/rate_table.h"
#include "report/row_plots.h"
#include "wording/phrases.h"

namespace coverset::report {
namespace {

RateTable headline_table(std::string_view first) {
  return {first, "Cases", "Set held the truth", "Answered", "Wrong, of those", "Set size", "AUROC"};
}

void add_headline(const Figures& figures, RateTable& table) {
  table.rate(figures.overall.rate())
      .rate(figures.decisions.reviewed.complement())
      .rate(figures.decisions.error)
      .number({figures.overall.size, figures.overall.size_interval})
      .number(figures.auroc);
}

Markup class_table(const Summary& summary, const Figures& figures) {
  if (figures.decisions.by_class.empty()) return {};
  RateTable table{"Class", "Cases", "Set held it", "By patient", "In review", "Answered wrongly"};
  for (std::size_t c = 0; c < std::min(summary.classes.size(), most_rows); ++c) {
    const Coverage& own = figures.by_class[c];
    table.row(summary.classes[c], count_text(own.rows))
        .rate(own.rate())
        .rate(own.rate_by_group())
        .rate(figures.decisions.by_class[c].reviewed)
        .rate(figures.decisions.by_class[c].wrong);
  }
  for (const auto& [c, own] : figures.as_one)
    table.row(ranked_name(summary, c) + ", as one", count_text(own.rows))
        .rate(own.rate())
        .rate(own.rate_by_group());
  return figure("Each class",
                "Shares of the cases that have the class. By patient, each counts once however "
                "many images they have, as in the promise.",
                table.html());
}

Markup label_table(const Summary& summary, const Figures& figures) {
  if (figures.decisions.by_outcome.empty()) return {};
  RateTable table{"Answer", "Cases", "Found", "PPV", "Ruled out", "NPV", "AUROC"};
  for (std::size_t o = 0; const OutcomeFigures& one : figures.decisions.by_outcome) {
    table.row(summary.labels()[o], count_text(one.rows))
        .rate(one.found)
        .rate(one.answer_value)
        .rate(one.specificity)
        .rate(one.negative_value)
        .number(figures.auroc_by_label.empty() ? Rate() : figures.auroc_by_label[o]);
    ++o;
  }
  return figure("Each answer",
                "Found is the share of the cases with it that got it as their answer, and PPV the "
                "share of those answers that were right. Ruled out is the share of the cases "
                "without it that got another answer, and NPV the share of those other answers "
                "that indeed lacked it. A case in review has no answer.",
                table.html());
}

Markup confusion_table(const Summary& summary, const DecisionFigures& figures) {
  constexpr std::int32_t most_labels = 16;
  const std::vector<std::string>& labels = summary.labels();
  if (figures.confusion.empty() || std::ssize(labels) > most_labels) return {};
  // Columns go by number, since names would not fit.
  std::vector<std::string> numbers;
  for (std::size_t o = 1; o <= labels.size(); ++o) numbers.push_back(std::to_string(o));
  std::vector<std::string_view> headings{"Truth", "Review"};
  headings.insert(headings.end(), numbers.begin(), numbers.end());
  RateTable table(headings);
  for (std::int32_t truth = 0; truth < std::ssize(labels); ++truth) {
    const auto count = [&](std::int32_t decision) {
      const auto found = figures.confusion.find({truth, decision});
      return count_text(found == figures.confusion.end() ? 0 : found->second);
    };
    table.row(numbers[truth] + ". " + labels[truth], count(Prediction::review));
    for (std::int32_t decision = 0; decision < std::ssize(labels); ++decision)
      table.text(count(decision));
  }
  return figure("Confusion matrix",
                "Cases by their true label and their decision. The columns are numbered as the "
                "rows are.",
                table.html());
}

/// Each class's coverage, where they are few enough to stand side by side.
Markup subgroup_classes(const Summary& summary, const Subgroups& column) {
  constexpr std::size_t side_by_side = 5;
  const std::vector<std::string>& names = summary.named_classes();
  Markup all;
  for (std::size_t first = 0; first < names.size() && names.size() <= 3 * side_by_side;
       first += side_by_side) {
    const auto shown =
        std::span(names).subspan(first, std::min(side_by_side, names.size() - first));
    std::vector<std::string_view> headings{column.column, "Patients"};
    headings.insert(headings.end(), shown.begin(), shown.end());
    RateTable table(headings);
    for (const Subgroup& one : column.by_value) {
      if (one.is_too_small()) continue;
      table.row(one.value, count_text(one.figures.overall.groups));
      for (std::size_t c = first; c < first + shown.size(); ++c)
        table.rate(one.figures.by_class[c].rate_by_group());
    }
    all += table.html();
  }
  return figure("Each class, by " + short_name(column.column),
                "How often the set held it, by patient.", all);
}

Markup subgroup_tables(const Summary& summary, const Subgroups& column) {
  RateTable table = headline_table(column.column);
  for (const Subgroup& one : column.by_value) {
    table.row(one.value, count_text(one.figures.overall.rows));
    if (one.is_too_small()) {
      table.remark(fmt::format("too small: under {} patients", Subgroup::least_groups));
    } else {
      add_headline(one.figures, table);
    }
  }
  const bool has_any = !std::ranges::all_of(column.by_value, &Subgroup::is_too_small);
  return figure("By " + short_name(column.column),
                "Nothing is promised for a subgroup. Among many, some will look worse by chance.",
                table.html()) +
         (has_any ? subgroup_classes(summary, column) : Markup());
}

}  // namespace

Markup evidence_tables(const Summary& summary, const Evaluation& result) {
  const Coverage& overall = result.overall;
  std::string text = fmt::format(
      "It was tested on {} that it had not seen. Under each figure is its 95% interval, which "
      "counts patients.{}",
      people(overall.rows, overall.groups, false, summary),
      result.decisions.reweighted
          ? " The figures of answers are for the given prevalence, apart from those by class and "
            "the confusion matrix."
          : "");
  if (result.unknown.rows > 0)
    text += fmt::format(
        " Another {} cases had a label that it does not know, and {} of those were answered "
        "without review.",
        count_text(result.unknown.rows), percent(result.unknown.answered_rate()));
  RateTable headline = headline_table("");
  add_headline(result, headline.row("All", count_text(overall.rows)));
  Markup all = paragraph(text) + headline.html() + class_table(summary, result) +
               label_table(summary, result) + confusion_table(summary, result.decisions);
  for (const Subgroups& column : result.subgroups) all += subgroup_tables(summary, column);
  return all;
}

}  // namespace coverset::report
