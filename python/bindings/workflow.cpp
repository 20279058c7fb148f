// The workflow and the deployment, call for call.
#include "bindings.h"
#include "coverset/audit.h"

namespace coverset::python {
namespace {

namespace fs = std::filesystem;

void bind_summary(nb::module_& module) {
  nb::class_<Summary>(module, "Summary")
      .def_ro("classes", &Summary::classes)
      .def_prop_ro("labels", &Summary::labels)
      .def_ro("findings", &Summary::findings)
      .def_prop_ro("outcome_of_class", [](const Summary& self) { return self.outcomes.of_class; })
      .def_ro("options", &Summary::options)
      .def_ro("width", &Summary::width)
      .def_ro("rows", &Summary::rows)
      .def_ro("train_only_rows", &Summary::train_only_rows)
      .def_ro("groups", &Summary::groups)
      .def_ro("blocks", &Summary::blocks)
      .def_prop_ro("block_weights", &mean_block_weights)
      .def_ro("left_out_accuracy", &Summary::left_out_accuracy)
      .def_ro("zero_shot_accuracy", &Summary::zero_shot_accuracy)
      .def_ro("estimated_size", &Summary::estimated_size)
      .def_ro("suspect_rows", &Summary::suspect_rows)
      .def_prop_ro("takes_own_part", [](const Summary& self) { return !self.taken_from.empty(); })
      .def_prop_ro("sources_only_rank",
                   [](const Summary& self) {
                     return !self.sources.empty() &&
                            !(self.ensemble && self.options.combine == Combine::site_aware);
                   })
      .def_prop_ro("content", [](const Summary& self) { return name_of(self.content); })
      .def_prop_ro("columns", [](const Summary& self) { return self.provenance.columns; })
      .def_prop_ro("tiling", [](const Summary& self) { return self.provenance.tiling; })
      .def_prop_ro(
          "encoders",
          [](const Summary& self) { return self.encoder.value_or(EncoderIdentity{}).locations; })
      .def_prop_ro(
          "views",
          [](const Summary& self) { return self.encoder.value_or(EncoderIdentity{}).views; })
      .def_prop_ro(
          "pixel_rules",
          [](const Summary& self) { return self.encoder.value_or(EncoderIdentity{}).pixel_rules; })
      .def_prop_ro("statement",
                   [](const Summary& self) { return describe_guarantee(self, self.options.alpha); })
      .def("card",
           [](const Summary& self, const std::string& intended_use) {
             return model_card_html(self, intended_use, as_keyword);
           })
      .def("__repr__", [](const Summary& self) {
        Texts lines = describe_rows(self);
        lines.insert(lines.begin(), fmt::format("{}, on {} rows in {} groups.",
                                                describe_method(self), self.rows, self.groups));
        lines.push_back(describe_guarantee(self, self.options.alpha));
        std::ranges::move(describe_costs(self), std::back_inserter(lines));
        return spelled(fmt::to_string(fmt::join(lines, "\n")), as_keyword);
      });
}

/// A method that takes some data and a listener.
template <auto Method>
auto call_with(const Deployment& self, Call& call, const Data& data) {
  return call.run([&](const Listener& listener) { return (self.*Method)(data, listener); });
}

/// An array that owns the values.
template <class Element, class Values>
nb::ndarray<nb::numpy, Element> array_from(Values values,
                                           std::initializer_list<std::size_t> shape) {
  auto* const held = new Values(std::move(values));
  return {held->data(), shape,
          nb::capsule(held, [](void* own) noexcept { delete static_cast<Values*>(own); })};
}

template <auto SetsOf>
auto matrix_of(const Deployment& deployed, const Answers& answers) {
  const std::size_t classes = deployed.predictor().classes().size();
  return array_from<bool>(set_matrix(SetsOf(answers.prediction, deployed.rule()), classes),
                          {answers.prediction.size(), classes});
}

nb::dict frame_columns(const Deployment& deployed, const Answers& answers) {
  nb::dict columns;
  for (FlatColumn& flat : flattened(deployed.table(answers, Form::frame))) {
    columns[nb::cast(flat.name)] = std::visit(
        []<class Cell>(std::vector<Cell>& cells) {
          if constexpr (std::is_arithmetic_v<Cell>) {
            const std::size_t rows = cells.size();
            return nb::cast(array_from<Cell>(std::move(cells), {rows}));
          } else {
            return nb::cast(cells);
          }
        },
        flat.cells);
  }
  return columns;
}

/// A line for each of each row's similar rows.
auto similar_columns(const Explanations& all) {
  std::vector<std::int64_t> rows;
  std::vector<std::int32_t> labels;
  std::vector<std::int64_t> support_rows;
  std::vector<double> similarities;
  nb::list ids;
  std::vector<nb::object> id_of_row;  // Each is made once, since it stands on many lines.
  for (std::int64_t row = 0; const std::vector<Similar>& own : all) {
    for (const Similar& one : own) {
      rows.push_back(row);
      labels.push_back(one.label);
      support_rows.push_back(static_cast<std::int64_t>(one.row));
      similarities.push_back(one.similarity);
      if (one.row >= id_of_row.size()) id_of_row.resize(one.row + 1);
      if (!id_of_row[one.row]) id_of_row[one.row] = nb::cast(one.id);
      ids.append(id_of_row[one.row]);
    }
    ++row;
  }
  const std::size_t lines = rows.size();
  return std::tuple(array_from<std::int64_t>(std::move(rows), {lines}),
                    array_from<std::int32_t>(std::move(labels), {lines}),
                    array_from<std::int64_t>(std::move(support_rows), {lines}), ids,
                    array_from<double>(std::move(similarities), {lines}));
}

void bind_deployment(nb::module_& module) {
  nb::class_<Deployment>(module, "Deployment")
      .def("__init__",
           [](Deployment* self, const Predictor& predictor, const Alpha& alpha, bool plain_sets,
              bool never_empty, bool smooth, std::uint64_t seed, const fs::path& log,
              bool independent_groups) {
             new (self)
                 Deployment(predictor, {alpha, plain_sets, never_empty, smooth, seed, false, false,
                                        as_keyword, "the predictor", log, independent_groups});
           })
      .def("explained_again",
           [](const Deployment& self, Call& call, const std::vector<Data>& support,
              const Deployment& earlier) {
             return call.run([&](const Listener& listener) {
               return self.explained_again(support, earlier, listener);
             });
           })
      .def("answer", &call_with<&Deployment::answer>)
      .def("answer_piece", &call_with<&Deployment::answer_piece>)
      .def("divide", &call_with<&Deployment::divide>)
      .def("conclude",
           [](const Deployment& self, Call& call, const std::vector<Answers>& pieces) {
             return call.run(
                 [&](const Listener& listener) { return self.conclude(pieces, listener); });
           })
      .def("evaluate",
           [](const Deployment& self, Call& call, const Data& data, const Prevalence& prevalence,
              const Texts& by, const std::string& intended_use) {
             const auto [shift, evaluation, html, decisions, account] =
                 call.run([&](const Listener& listener) {
                   return self.evaluate(data, GroupNames::shared, Reporting::figures, listener,
                                        prevalence, {by, intended_use});
                 });
             return std::tuple(self.json(evaluation), shift, html, account);
           })
      .def("sets", &matrix_of<sets_of>)
      .def("present", &matrix_of<present_of>)
      .def("decisions",
           [](const Deployment& self, const Answers& answers) {
             return array_from<std::int32_t>(decisions_of(answers.prediction, self.rule()),
                                             {answers.prediction.size()});
           })
      .def("columns", &frame_columns)
      .def_static("ids",
                  [](const Answers& answers) {
                    Texts ids(answers.prediction.size());
                    for (std::size_t i = 0; i < ids.size(); ++i) ids[i] = answers.rows.id(i);
                    return ids;
                  })
      .def_static("similar",
                  [](const Answers& answers) {
                    return answers.similar ? std::optional(similar_columns(*answers.similar))
                                           : std::nullopt;
                  })
      .def("html", &Deployment::html);
}

void bind_jobs(nb::module_& module) {
  module.def("read", [](Call& call, const Data& data) {
    return call.run([&](const Listener& listener) { return workflow::read(data, listener); });
  });
  module.def("embed", [](Call& call, const Data& data, std::size_t augment, std::uint64_t seed,
                         const fs::path& output) {
    return call.run([&](const Listener& listener) {
      if (output.empty()) return workflow::embed(data, {augment, seed}, listener);
      workflow::embed_to(output, data, {augment, seed}, listener);
      return read_dataset(output, {}, Unlabelled::kept);
    });
  });
  module.def("divide", [](Call& call, const Data& data) {
    return call.run([&](const Listener& listener) { return workflow::divide(data, listener); });
  });
  module.def("fit", [](Call& call, const std::vector<const Data*>& support,
                       const std::vector<const Data*>& train_only, const FitOptions& options,
                       const std::vector<Expert>& experts) {
    workflow::FitInputs inputs;
    for (const Data* const data : support) inputs.support.emplace_back(*data);
    for (const Data* const data : train_only) inputs.train_only.emplace_back(*data);
    return call.run([&](const Listener& listener) {
      const workflow::Fitting fitted = workflow::fit_inputs(inputs, options, experts, listener);
      return std::pair(fitted.predictor, fitted.support->schema.account);
    });
  });
  module.def("train_expert", [](Call& call, const Data& data, const ExpertOptions& options) {
    TrainedExpert trained = call.run([&](const Listener& listener) {
      return workflow::train_expert(data, "", options, {}, listener).trained;
    });
    return std::pair(std::move(trained.expert), std::move(trained.held_back));
  });
  module.def("monitor", [](Call& call, const Predictor& predictor, const fs::path& log,
                           const ReadOptions& audit, const ReadOptions& labels) {
    return call.run([&](const Listener& listener) {
      const Monitoring result = workflow::monitor_audited(predictor, log, audit, labels, listener);
      return std::pair(json_of(result, predictor.summary()),
                       monitoring_html(result, predictor.summary(), log.filename()));
    });
  });
  module.def(
      "audit",
      [](Call& call, const Predictor& predictor, const fs::path& log, std::size_t sample,
         std::uint64_t seed, std::optional<Data> from, bool independent_groups,
         const fs::path& table) {
        const AuditOptions options{sample, seed, std::move(from), independent_groups};
        return call.run([&](const Listener& listener) {
          return workflow::audit(predictor, log, options, table, listener).columns;
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(),
      nb::arg());
  module.def("split",
             [](Call& call, const Data& data, const SplitOptions& options, const fs::path& folder) {
               return call.run([&](const Listener& listener) {
                 return workflow::split(data, options, folder, listener);
               });
             });
  module.def("write_report", &write_report)
      .def("suggestion",
           [](const std::string& word, const Texts& known) { return suggestion(word, known); })
      .def("holds_rows", &holds_rows)
      .def("stop_threads", &stop_threads)
      .def("find_helpers_in", &find_helpers_in);
}

}  // namespace

void bind_workflow(nb::module_& module) {
  constexpr nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<Call>(module, "Call")
      .def(nb::init<std::size_t>())
      .def_ro("notices", &Call::notices, nb::rv_policy::copy);
  bind_summary(module);
  nb::class_<Expert>(module, "Expert")
      .def_static("load", &Expert::load)
      .def_static("record_beside", &Expert::record_beside)
      .def("save", &Expert::save)
      .def_prop_ro("source", [](const Expert& self) { return self.summary.source; })
      .def_prop_ro("classes", [](const Expert& self) { return self.summary.classes; });
  nb::class_<Predictor>(module, "Predictor")
      .def_static("load", &Predictor::load, without_gil)
      .def("save", &Predictor::save, without_gil)
      .def_prop_ro("summary", &Predictor::summary)
      .def_prop_ro("suspects", [](const Predictor& self) {
        return std::vector(self.suspects().begin(), self.suspects().end());
      });
  bind_deployment(module);
  bind_jobs(module);
}

}  // namespace coverset::python
