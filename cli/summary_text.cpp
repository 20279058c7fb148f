#include "summary_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "console.h"

namespace coverset::cli {

namespace {

/// On a terminal. fmt pads by display width, so its padding gives that away.
std::size_t columns_of(const std::string& text) {
  return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
}

std::string sources_table(const Summary& summary) {
  const bool ranks = summary.options.guarantee == Guarantee::per_source;
  std::vector<TextRow> table{{"source", "rows", "groups", ranks ? "calibration rows" : ""}};
  for (const auto& [name, rows, groups, ranked] : summary.sources) {
    table.push_back({name, std::to_string(rows), std::to_string(groups),
                     ranks ? std::to_string(ranked[0]) : ""});
  }
  return table_text(table) + '\n';
}

std::string experts_table(const EnsembleSummary& ensemble) {
  std::vector<TextRow> table{{"expert", "training rows", "classes", "weight"}};
  for (const MemberSummary& member : ensemble.members) {
    table.push_back({member.source, std::to_string(member.rows),
                     std::to_string(member.classes.size()), fmt::format("{:.2f}", member.weight)});
  }
  if (ensemble.own_weight)
    table.push_back(
        {"extra for a row's own source", "", "", fmt::format("{:.2f}", *ensemble.own_weight)});
  return table_text(table) + '\n';
}

std::string blocks_text(const Summary& summary) {
  const std::vector<double> weights = mean_block_weights(summary);
  const std::vector<std::string> names = block_names(summary);
  std::vector<TextRow> table{{"block", "width", "weight"}};
  for (std::size_t b = 0; b < weights.size(); ++b) {
    table.push_back({printable(names[b]), std::to_string(summary.blocks[b]),
                     fmt::format("{:.2f}", weights[b])});
  }
  const std::string use = fmt::to_string(fmt::join(describe_weights(summary), " "));
  return (weights.empty() ? "" : table_text(table) + '\n') + paragraph(spelled(use, as_flag)) +
         '\n';
}

std::string method_text(const Summary& summary) {
  std::string text = fmt::format("Method: {}\n", describe_method(summary));
  if (summary.encoder) text += fmt::format("Encoder: {}\n", printable(describe(*summary.encoder)));
  const auto& [columns, extractor, tiling] = summary.provenance;
  if (!extractor.empty()) text += fmt::format("Features from: {}\n", printable(extractor));
  if (tiling)
    text += fmt::format("Tiles: {} pixels a side, at {} micrometres a pixel\n", tiling->pixels,
                        tiling->mpp);
  return text;
}

std::string support_text(const Summary& summary) {
  constexpr std::size_t most_named = 12;
  const std::vector<std::string>& names = summary.named_classes();
  return fmt::format(
      "a support set of {} labelled {}{}, with {} {}{}", summary.rows,
      summary.options.per ? fmt::format("{}s", name_of(*summary.options.per)) : "rows",
      summary.groups < summary.rows ? fmt::format(" in {} groups", summary.groups) : "",
      names.size(), summary.findings.empty() ? "classes" : "findings",
      names.size() <= most_named ? fmt::format(": {}", fmt::join(names, ", ")) : "");
}

std::string size_text(const Summary& summary) {
  return fmt::format("Estimated set size: {:.2f} of {} labels, at a miss rate (alpha) of {}\n",
                     summary.estimated_size, summary.labels().size(), summary.options.alpha.text());
}

std::string outcomes_text(const Summary& summary) {
  std::vector<std::string> outcomes;
  for (std::int32_t o = 0; const std::string& name : summary.outcomes.names) {
    std::vector<std::string_view> classes;
    for (std::size_t c = 0; c < summary.classes.size(); ++c) {
      if (summary.outcomes.of(c) == o) classes.push_back(summary.classes[c]);
    }
    outcomes.push_back(fmt::format("{} ({})", name, fmt::join(classes, ", ")));
    ++o;
  }
  return paragraph(fmt::format("Outcomes: {}", fmt::join(outcomes, "; ")));
}

std::string promise_text(const Summary& summary) {
  std::string text = guarantee_text(summary, summary.options.alpha);
  for (const std::string& cost : describe_costs(summary)) text += paragraph(cost);
  return text;
}

}  // namespace

std::string table_text(const std::vector<TextRow>& rows, std::size_t left_columns) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const TextRow& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c)
      widths[c] = std::max(widths[c], columns_of(row[c]));
  }
  std::string text;
  for (const TextRow& row : rows) {
    for (std::size_t c = 0; c < row.size(); ++c) {
      text += c < left_columns ? fmt::format("  {:<{}}", row[c], widths[c])
                               : fmt::format("  {:>{}}", row[c], widths[c]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, '?');
  return text;
}

std::string paragraph(const std::string& text) {
  constexpr std::size_t width = 96;
  std::string lines = text;
  for (std::size_t start = 0; lines.size() - start > width;) {
    const std::size_t space = lines.rfind(' ', start + width);
    if (space == std::string::npos || space < start) break;
    lines[space] = '\n';
    start = space + 1;
  }
  return lines + '\n';
}

std::string guarantee_text(const Summary& summary, const Alpha& alpha) {
  return paragraph("Guarantee: " + describe_guarantee(summary, alpha));
}

std::string account_text(const Account& account) {
  std::string text;
  for (const std::string& line : describe(account)) text += printable(line) + '\n';
  return text + '\n';
}

std::string fit_text(const Summary& summary, const std::string& path) {
  std::string text =
      paragraph(fmt::format("Fitted {} on {}.", printable(path), support_text(summary)));
  text += method_text(summary);
  if (!summary.outcomes.empty()) text += outcomes_text(summary);
  text += promise_text(summary) + size_text(summary);
  // How repeated groups are calibrated calls for no action, so that note is left to `inspect`.
  Summary brief = summary;
  brief.thinned_bins = brief.jackknifed_bins = 0;
  for (const std::string& note : describe_rows(brief))
    text += paragraph("Note: " + spelled(note, as_flag));
  const std::string file = printable(quoted_for_shell(path));
  return text + "\nNext:\n" +
         table_text(
             {{fmt::format("coverset evaluate {} TEST", file),
               "# measure it on labelled rows that fit has not seen"},
              {fmt::format("coverset predict {} NEW", file), "# get prediction sets for new rows"},
              {fmt::format("coverset inspect {}", file),
               "# see its accuracy and each class's details"}},
             2);
}

std::string summary_text(const Summary& summary, const TextRow& extra) {
  std::vector<TextRow> table{{summary.findings.empty() ? "class" : "finding",
                              summary.options.per == Per::slide ? "slides" : "rows", "groups"}};
  for (std::size_t c = 0; c < summary.named_classes().size(); ++c) {
    table.push_back({summary.classes[c], std::to_string(summary.by_class[c].rows),
                     std::to_string(summary.by_class[c].groups)});
  }
  for (std::size_t r = 0; r < extra.size(); ++r) table[r].push_back(extra[r]);
  table.push_back({"all", std::to_string(summary.rows), std::to_string(summary.groups)});

  std::string text = method_text(summary);
  const Outcomes& outcomes = summary.outcomes;
  for (std::size_t r = 0; !outcomes.empty() && r < table.size(); ++r) {
    const bool is_class = r > 0 && r + 1 < table.size();
    table[r].insert(table[r].begin() + 1, is_class ? outcomes.names[outcomes.of(r - 1)]
                                          : r == 0 ? "outcome"
                                                   : "");
  }
  text += '\n' + table_text(table, outcomes.empty() ? 1 : 2) + '\n';
  if (!summary.sources.empty()) text += sources_table(summary);
  if (summary.ensemble) text += experts_table(*summary.ensemble);
  if (!summary.blocks.empty()) text += blocks_text(summary);
  for (const std::string& note : describe_rows(summary)) text += paragraph(spelled(note, as_flag));
  text += summary.findings.empty()
              ? fmt::format(
                    "Left-out accuracy: {:.1f}% (mean over {}, for rows that did not train the "
                    "classifier)\n",
                    100 * summary.left_out_accuracy, outcomes.empty() ? "classes" : "outcomes")
              : fmt::format(
                    "Left-out AUC: {:.3f} (mean over findings, for rows that did not train the "
                    "classifier)\n",
                    summary.left_out_accuracy);
  if (summary.zero_shot_accuracy) {
    text += fmt::format("Zero-shot accuracy: {:.1f}% (from the prompts alone)\n",
                        100 * *summary.zero_shot_accuracy);
  }
  return text + size_text(summary) + promise_text(summary);
}

}  // namespace coverset::cli
