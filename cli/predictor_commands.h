#pragma once

#include "command_options.h"

// The options and help of the commands that use a predictor.
namespace coverset::cli {

inline void add_alpha(const Section& section, Arguments& to) {
  section.value("--alpha", "RATE", to.alpha,
                "Use another miss rate, such as 0.05 or 0.1,mel=0.02. [as fitted]");
}

inline CLI::Option* add_explain(const Section& section, Arguments& to) {
  return section.repeated("--explain", "SUPPORT", to.explain,
                          "Show each answer beside the most similar labelled images. SUPPORT is "
                          "what `fit` was given. Repeat it if that was several inputs.");
}

inline void add_log(const Section& section, Arguments& to) {
  section.value("--log", "FILE", to.deploy.log, "Append the answers to this file, for `monitor`.");
}

inline void add_intended_use(const Section& section, Arguments& to) {
  section
      .value("--intended-use", "TEXT", to.evidence.intended_use,
             "What the predictor is for, and for whom, for the model card in the --report.")
      ->needs("--report");
}

inline void add_set_options(const Section& section, Arguments& to) {
  add_source(section, to);
  add_independent_groups(section, to, "the support set");
  section.flag("--plain-sets", to.deploy.plain_sets,
               "Give exactly the labels whose p-value is above alpha. By default a set also holds "
               "the predicted label.");
  section.flag("--never-empty", to.deploy.never_empty,
               "Put the predicted label in a plain set that would be empty.");
  section.flag(
      "--smooth", to.deploy.smooth,
      "Break ties at random. Sets are then smaller, and coverage is 1 - alpha and no more.");
  section.repeated(
      "--encoder", "MODEL", to.reading.encoders,
      "Where the predictor's encoder is now, if its folder has moved. Repeat it for each.");
  add_device(section, to.reading);
}

/// For the commands that answer the rows of a file.
inline void add_file_options(const Parser& parser, Arguments& to) {
  parser.more
      .flag("--thumbnails", to.thumbnails,
            "Put the images that most need review in the --report, which then holds patient data.")
      ->needs("--report")
      ->option_text(" ");
  add_fail_on_alarm(parser.more, to);
  add_group_by(parser.more, to);
  add_set_options(parser.more, to);
  add_table_options(parser.app, to.reading.read, true);
  add_image_options(parser.app, to.reading);
}

inline CLI::App& add_predict(CLI::App& parent, Arguments& to) {
  const Parser parser(
      parent, "predict", "List, for each new image, the labels that cannot be ruled out.",
      "  coverset predict cells.cset new/\n"
      "  coverset predict cells.cset new/ --explain labelled/ --report report.html -o sets.csv\n"
      "  coverset predict tissue.cset slide.svs -o slide.geojson");
  const auto& [app, common, more] = parser;
  parser.predictor(to);
  parser.path("INPUT", to.data, fmt::format("The new rows: an image, {}", data_forms));
  common.value("-o,--output", "FILE", to.output,
               "The .csv, .json, .npz or .geojson file to write. [CSV on standard output]");
  add_alpha(common, to);
  add_report(common, to);
  add_explain(common, to);
  add_log(common, to);
  more.flag("--sets-only", to.deploy.sets_only,
            "Give the same sets without their p-values, which is faster for many classes.")
      ->excludes("--report")
      ->option_text(" ");
  add_file_options(parser, to);
  return parser.finish(to);
}

inline CLI::App& add_evaluate(CLI::App& parent, Arguments& to) {
  const Parser parser(parent, "evaluate",
                      "Measure coverage and set size on labelled images that `fit` has not seen.",
                      "  coverset evaluate cells.cset held-out/ --report report.html\n"
                      "  coverset evaluate cells.cset test.csv --by sex --by age --json");
  const auto& [app, common, more] = parser;
  parser.predictor(to);
  parser.path("LABELLED", to.data, fmt::format("The test rows: {}", data_forms));
  add_report(common, to);
  add_json(common, to);
  add_alpha(common, to);
  common.repeated("--by", "COLUMN", to.evidence.by,
                  "Also give every figure for each value of this column, such as sex or age. It "
                  "can be repeated. Numbers are put in bands.");
  add_intended_use(more, to);
  more.value("--prevalence", "CLASS=SHARE,...", to.prevalence,
             "Work out the decisions' figures for a population with this mix of classes or "
             "outcomes. [the mix in LABELLED]");
  add_explain(more, to)->needs("--report");
  add_file_options(parser, to);
  return parser.finish(to);
}

inline CLI::App& add_inspect(CLI::App& parent, Arguments& to) {
  const Parser parser(parent, "inspect",
                      "Show what a predictor was fitted on, and what it guarantees.",
                      "  coverset inspect cells.cset\n"
                      "  coverset inspect cells.cset --report card.html");
  parser.path("FILE", to.predictor, "A predictor or an expert.");
  add_json(parser.common, to);
  parser.common.value("--report", "FILE", to.report, "Also write a model card, as one .html file.");
  add_intended_use(parser.common, to);
  return parser.finish(to);
}

inline CLI::App& add_serve(CLI::App& parent, Arguments& to) {
  const Parser parser(
      parent, "serve", "Answer images through a web page and an HTTP API.",
      "  coverset serve cells.cset\n"
      "  coverset serve cells.cset --explain labelled/ --log cells.jsonl --port 8080");
  const auto& [app, common, more] = parser;
  parser.predictor(to);
  add_port(common, to);
  add_explain(common, to);
  add_log(common, to);
  add_alpha(common, to);
  add_access_options(app, to);
  add_set_options(more, to);
  add_dicom_options(more, to.reading.images);
  return parser.finish(to);
}

inline CLI::App& add_monitor(CLI::App& parent, Arguments& to) {
  const Parser parser(
      parent, "monitor",
      "Test a log of answers for shift and for low coverage, as often as you like.",
      "  coverset monitor cells.cset cells.jsonl\n"
      "  coverset monitor cells.cset cells.jsonl --audit audit.csv --report monitor.html");
  const auto& [app, common, more] = parser;
  parser.predictor(to);
  parser.path("LOG", to.data, "A file that `predict` or `serve` wrote with --log.");
  common.value("--labels", "FILE", to.reading.read.labels,
               "A table of ids and their true labels, to test coverage too.");
  common.value("--audit", "FILE", to.audit,
               "The labelled table that `audit` drew. Coverage is then measured on it alone.");
  add_report(common, to);
  add_json(common, to);
  add_fail_on_alarm(common, to);
  add_reading_options(Section(app, "Reading the labels"), to.reading.read,
                      {ReadOption::Topic::labels});
  return parser.finish(to);
}

inline CLI::App& add_audit(CLI::App& parent, Arguments& to) {
  const Parser parser(parent, "audit",
                      "Draw a random sample of logged patients, to label for `monitor` and `fit`.",
                      "  coverset audit cells.cset cells.jsonl --sample 200 -o audit.csv\n"
                      "  coverset audit cells.cset served.jsonl --from archive/ -o audit.csv");
  const auto& [app, common, more] = parser;
  parser.predictor(to);
  parser.path("LOG", to.data, "A file that `predict` or `serve` wrote with --log.");
  common
      .value("-o,--output", "FILE", to.output,
             "The .csv to write. If it holds a smaller audit, its rows and labels are kept.")
      ->required();
  common.count("--sample", to.split.sample, "Draw whole patients with about this many cases. [200]",
               1, limits::rows);
  common.value("--from", "IMAGES", to.from,
               "A folder or manifest that has the logged cases' files, if the log does not name "
               "them, as for uploads and --per, or if they have moved.");
  add_independent_groups(more, to, "the support set");
  return parser.finish(to);
}

}  // namespace coverset::cli
