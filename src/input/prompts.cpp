#include "base/fail.h"
#include "base/text.h"
#include "coverset/formats.h"
#include "data/classes.h"
#include "formats/tables/table.h"
#include "input/column_roles.h"

namespace coverset {

Prompts read_prompts(const std::filesystem::path& path, std::span<const std::string> classes) {
  const std::vector<std::string> prompt_names{"prompt", "prompts"};
  const std::string origin = path.string();
  const auto table = open_table(path, prompt_names);
  const auto label = find_column(*table, usual_names().labels);
  const auto prompt = find_column(*table, prompt_names);
  if (!prompt || !label)
    fail("{}: its header has no `{}` column. It has: {}", origin, prompt ? "label" : "prompt",
         listed(table->names()));
  const Cells cells = table->read(table->checked_size(), std::vector{*label, *prompt});
  const std::vector<std::string>& labels = cells.texts[0];
  const std::vector<std::string>& texts = cells.texts[1];

  Prompts prompts;
  prompts.warnings = table->warnings;
  prompts.classes.assign(classes.begin(), classes.end());
  if (classes.empty()) prompts.classes = class_names({.origin = origin}, {.labels = labels});
  prompts.texts.resize(prompts.classes.size());
  const NameIndex index(prompts.classes);
  std::vector<std::string> unused;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i].empty() || texts[i].empty()) {
      fail("{}, row {}: it needs both a label and a prompt", origin, cells.row_numbers[i]);
    }
    const auto found = index.find(labels[i]);
    found ? prompts.texts[*found].push_back(texts[i]) : unused.push_back(labels[i]);
  }
  for (std::size_t c = 0; c < prompts.classes.size(); ++c) {
    if (!prompts.texts[c].empty()) continue;
    fail("{}: it has no prompt for the class '{}'; its labels are {}", origin, prompts.classes[c],
         listed_for(prompts.classes[c], sorted_distinct(labels)));
  }
  if (!unused.empty()) {
    prompts.warnings.push_back(
        fmt::format("{}: these labels have no rows, so they are not classes: {}", origin,
                    listed(sorted_distinct(unused))));
  }
  return prompts;
}

}  // namespace coverset
