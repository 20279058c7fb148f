#include "base/fail.h"
#include "data/classes.h"
#include "fitting/support.h"
#include "grouping/unnamed_patients.h"
#include "studies/study.h"
#include "workflow/labelled.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

Dataset read_test(Data test, const Dataset& labelled, const Listener& listener) {
  const Schema& own = labelled.schema;
  test.prompts.clear();
  Needs needs = needs_encoder(own.origin, own.encoder);
  needs.content = own.content;
  needs.columns = own.provenance.columns;
  const auto has_known_labels = [&](const Schema& schema, const Rows& rows) {
    auto classes = class_names(own, labelled.rows);
    label_indices(schema, rows, classes);
    return classes;
  };
  return read_labelled(
      test, needs, {has_known_labels, [](const Schema&, std::size_t, const Rows&) {}}, listener);
}

}  // namespace

Comparison compare(std::span<const Data> labelled, std::span<const Data> tests,
                   const CompareOptions& options, const Listener& listener) {
  options.validate();
  if (!tests.empty() && tests.size() != labelled.size()) {
    fail<OptionError>(
        "there are {} data sets and {} test sets. Give ‹test› once for each data set, in the same "
        "order",
        labelled.size(), tests.size());
  }
  const auto can_draw = [&](const Schema& schema, std::size_t /*rows*/, const Rows& known) {
    if (known.labels.empty()) return;
    if (!options.ignore_groups) check_names_for_patients(schema, known);
    check_comparison(schema, known, !tests.empty(), options);
  };
  std::vector<Task> tasks(labelled.size());
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    tasks[t].labelled = read_labelled(labelled[t], {}, {support_classes, can_draw}, listener);
    if (!tests.empty()) tasks[t].test = read_test(tests[t], tasks[t].labelled, listener);
  }
  Comparison comparison(std::move(tasks), options);
  tell_each(listener, "comparison", comparison.warnings());
  if (listener.forecast)
    listener.forecast("training and refitting", comparison.seconds_of_training());
  return comparison;
}

}  // namespace coverset::workflow
