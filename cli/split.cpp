#include <fmt/ranges.h>

#include <map>

#include "console.h"
#include "summary_text.h"

namespace coverset::cli {
namespace {

std::string parts_table(const Split& split) {
  constexpr std::size_t most_labels = 30;
  std::vector<TextRow> table{{""}, {"rows"}, {"groups"}};
  std::map<std::string, std::vector<std::size_t>> by_label;
  for (std::size_t p = 0; const Split::Part& part : split.parts) {
    table[0].push_back(printable(part.name));
    table[1].push_back(std::to_string(part.rows.size()));
    table[2].push_back(std::to_string(part.groups));
    for (const std::size_t i : part.rows)
      ++by_label.try_emplace(split.rows.labels[i], split.parts.size()).first->second[p];
    ++p;
  }
  if (by_label.size() > most_labels) by_label.clear();
  for (const auto& [label, counts] : by_label) {
    table.push_back({"  " + (label.empty() ? "(no label)" : printable(label))});
    for (const std::size_t count : counts) table.back().push_back(std::to_string(count));
  }
  return table_text(table);
}

}  // namespace

void run_split(const Arguments& arguments, const Listener& listener) {
  SplitOptions options = arguments.split;
  options.seed = arguments.seed;
  if (!arguments.parts.empty()) options.parts = parse_parts(arguments.parts);
  const Split split =
      workflow::split(arguments.data_at(arguments.data), options, arguments.output, listener);
  if (arguments.quiet) return;
  fmt::print("{}", account_text(split.account));
  std::vector<std::string> files;
  for (const Split::Part& part : split.parts) {
    for (const auto& file : part.files) files.push_back(printable(file));
  }
  std::size_t earlier = 0;
  for (const Split::Part& part : split.parts) earlier += part.earlier_rows;
  if (!split.sampled) {
    fmt::print(
        "{}\n{}",
        paragraph(fmt::format(
            "Wrote {}. No group, such as a patient, is in two of them.{}", fmt::join(files, ", "),
            earlier == 0
                ? ""
                : fmt::format(" The {} rows that were there stay in their parts.", earlier))),
        parts_table(split));
    return;
  }
  fmt::print(
      "{}\nNext:\n",
      paragraph(fmt::format(
          "Drew {} of {} rows, which are all those of {} random groups.{} Fill in "
          "the `label` column of {}. "
          "Label the hard cases too: leaving them out would break the guarantee.",
          split.parts[0].rows.size(), split.rows.labels.size(), split.parts[0].groups,
          earlier == 0 ? ""
                       : fmt::format(" {} were there already, and keep their labels.", earlier),
          files.back())));
  if (files.size() == 1) fmt::print("  coverset label {}\n", files[0]);
  fmt::print("  coverset split {} -o {}\n", fmt::join(files, " --labels "),
             printable(arguments.output));
}

}  // namespace coverset::cli
