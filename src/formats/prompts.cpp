#include <array>

#include "coverset/formats.h"
#include "data/classes.h"
#include "data/fail.h"
#include "data/text.h"
#include "formats/table.h"

namespace coverset {

Prompts read_prompts(const std::filesystem::path& path, std::span<const std::string> classes) {
  static constexpr auto prompt_names = std::to_array<std::string_view>({"prompt", "prompts"});
  const std::string origin = path.string();
  const Table table(path, prompt_names);
  const std::vector<std::string> labels = table.column(label_column_names());
  const std::vector<std::string> texts = table.column(prompt_names);
  if (labels.empty()) fail("{}: its header has no `label` column", origin);

  Prompts prompts;
  prompts.classes.assign(classes.begin(), classes.end());
  if (classes.empty()) prompts.classes = class_names({.origin = origin}, {.labels = labels});
  prompts.texts.resize(prompts.classes.size());
  const NameIndex index(prompts.classes);
  std::vector<std::string> unused;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    if (labels[i].empty() || texts[i].empty()) {
      fail("{}, row {}: it needs both a label and a prompt", origin, table.row_numbers()[i]);
    }
    const auto found = index.find(labels[i]);
    found ? prompts.texts[*found].push_back(texts[i]) : unused.push_back(labels[i]);
  }
  for (std::size_t c = 0; c < prompts.classes.size(); ++c) {
    if (!prompts.texts[c].empty()) continue;
    fail("{}: it has no prompt for the class '{}'; its labels are {}", origin, prompts.classes[c],
         listed(sorted_distinct(labels)));
  }
  if (!unused.empty()) {
    prompts.warnings.push_back(
        fmt::format("{}: these labels have no rows, so they are not classes: {}", origin,
                    listed(sorted_distinct(unused))));
  }
  return prompts;
}

}  // namespace coverset
