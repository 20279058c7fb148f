// A comparison's runs and results, as a record for each.
#include "bindings.h"

namespace coverset::python {
namespace {

nb::dict record_of(const Setting& setting) {
  nb::dict record;
  record["method"] = setting.method;
  record["shots"] = setting.shots;
  record["source"] = setting.source;
  if (const auto& sets = setting.sets) {
    record["alpha"] = sets->alpha;
    record["score"] = name_of(sets->score);
    record["guarantee"] = name_of(sets->guarantee);
    record["guaranteed"] = name_of(sets->promise);
  }
  return record;
}

nb::dict record_of(const Run& run) {
  nb::dict record = record_of(run.setting);
  record["data"] = run.task;
  record["seed"] = run.seed;
  for (const auto& [name, value] : {std::pair("balanced_accuracy", run.balanced_accuracy),
                                    {"coverage", run.coverage},
                                    {"size", run.size},
                                    {"ccv", run.ccv}})
    record[name] = value;
  return record;
}

nb::dict record_of(const Result& result) {
  nb::dict record = record_of(result.setting);
  for (const auto& [name, mean] : {std::pair("balanced_accuracy", result.balanced_accuracy),
                                   {"coverage", result.coverage},
                                   {"size", result.size},
                                   {"ccv", result.ccv}}) {
    record[name] = mean.value;
    record[(std::string(name) + "_error").c_str()] = mean.error;
  }
  record["falls_short"] = result.falls_short;
  return record;
}

nb::dict record_of(const Difference& difference) {
  nb::dict record = record_of(difference.setting);
  for (const auto& [name, own] :
       {std::pair<std::string, Difference::Estimate>("size", difference.size),
        {"balanced_accuracy", difference.balanced_accuracy}}) {
    record[name.c_str()] = own.value;
    record[(name + "_low").c_str()] = own.low;
    record[(name + "_high").c_str()] = own.high;
  }
  return record;
}

template <class Items>
nb::list records_of(const Items& items) {
  nb::list records;
  for (const auto& item : items) records.append(record_of(item));
  return records;
}

}  // namespace

void bind_studies(nb::module_& module) {
  module.def("compare", [](Call& call, const std::vector<Data>& data,
                           const std::vector<Data>& tests, const CompareOptions& options) {
    std::vector<Run> runs;
    std::vector<Report> reports;
    const std::string html = call.run([&](const Listener& listener) {
      const Comparison comparison = workflow::compare(data, tests, options, listener);
      reports = comparison.run(
          [&](std::span<const Run> some) { runs.insert(runs.end(), some.begin(), some.end()); });
      return comparison_html(comparison, reports, as_keyword);
    });
    nb::list results;
    for (const Report& report : reports) results.append(records_of(report.results));
    return std::tuple(records_of(runs), results, records_of(reports.back().differences), html);
  });
}

}  // namespace coverset::python
