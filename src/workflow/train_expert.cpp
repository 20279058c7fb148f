#include <fmt/ranges.h>

#include "base/text.h"
#include "base/vectors.h"
#include "data/sources.h"
#include "fitting/resolve.h"
#include "fitting/support.h"
#include "grouping/unnamed_patients.h"
#include "workflow/labelled.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

std::string name_from(const Dataset& data, const std::string& fallback, const Listener& listener) {
  const std::vector<std::string> names = source_names(data.schema, data.rows);
  if (names.empty()) return fallback;
  if (names.size() > 1) {
    tell(
        listener, "several-sources",
        fmt::format(
            "{}: one expert is trained on all {} of its sources. ‹source=NAME› trains on one"_marked,
            data.schema.origin, names.size()));
  }
  return fmt::to_string(fmt::join(names, "+"));
}

Dataset held_back(const Dataset& data, std::span<const std::size_t> rows,
                  const std::string& source) {
  Dataset held{data.schema, select(data.rows, rows)};
  if (!names_a_source(held.rows)) held.rows.sources.assign(rows.size(), source);
  held.rows.ids.clear();
  for (const std::size_t i : rows) held.rows.ids.push_back(data.rows.id(i));
  return held;
}

}  // namespace

ExpertTraining train_expert(Data labelled, const std::string& fallback_name,
                            const ExpertOptions& options,
                            const std::function<void(const Epoch&)>& watch,
                            const Listener& listener) {
  options.validate();
  if (labelled.read.blocks.size() > 1)
    fail<OptionError>("an expert gives ‹blocks› no weights. Leave it out");
  std::string source = std::exchange(labelled.given.source, {});
  const auto shape = [&](const Schema& schema, std::size_t rows, const Rows& known) {
    check_support(schema, rows, {.solver = Solver::ensemble});
    if (!options.ignore_groups) check_names_for_patients(schema, known);
  };
  Dataset data = read_labelled(labelled, {}, {support_classes, shape}, listener);
  auto places = every_index(data.rows.size());
  if (source.empty()) {
    source = name_from(data, fallback_name, listener);
  } else if (names_a_source(data.rows)) {
    places = rows_of_source(data.schema, data.rows, source);
    data.rows = rows_from(data.schema, data.rows, source);
  }
  TrainedExpert trained = coverset::train_expert(data, source, options, watch);
  Dataset held = held_back(data, trained.held_back, source);
  trained.held_back = pick(places, trained.held_back);
  return {std::move(trained), std::move(held)};
}

}  // namespace coverset::workflow
