#pragma once

#include "command_options.h"

// The options and help of the commands that lead to a predictor.
namespace coverset::cli {

inline CLI::App& add_split(CLI::App& parent, Arguments& to) {
  const Parser parser(parent, "split",
                      "Divide labelled rows by patient, or draw a random sample to label.",
                      "  coverset split labelled/ -o parts/\n"
                      "  coverset split manifest.csv --parts support=0.7,test=0.3 -o parts/\n"
                      "  coverset split unlabelled/ --sample 200 -o parts/");
  const auto& [app, common, more] = parser;
  parser.path("LABELLED", to.data, fmt::format("The rows to divide: {}", data_forms));
  common
      .value("-o,--output", "FOLDER", to.output,
             "Where to write a manifest or an .npz for each part. No image is moved.")
      ->required();
  common.value("--parts", "NAME=SHARE,...", to.parts,
               "The parts, and each one's share of the patients. [support=0.5,test=0.5]");
  common.count("--sample", to.split.sample,
               "Draw whole patients with about this many rows, and write to-label.csv. A larger "
               "number later keeps those rows and adds others. [200, if the input "
               "has no labels]",
               1, limits::rows);
  add_group_by(common, to);
  add_source(more, to);
  add_slide_choice(more, to.reading.images);
  add_table_options(app, to.reading.read, true);
  return parser.finish(to);
}

inline CLI::App& add_label(CLI::App& parent, Arguments& to) {
  const Parser parser(parent, "label",
                      "Fill in a table's labels on a web page that shows each image.",
                      "  coverset label parts/to-label.csv --classes naevus,melanoma\n"
                      "  coverset label audit.csv --alpha 0.05 --port 8080");
  const auto& [app, common, more] = parser;
  parser.path("TABLE", to.data,
              "A .csv whose rows name images, such as one that `split --sample` or `audit` wrote.");
  common.list(
      "--classes", "NAME", to.classes,
      "The classes, in the order of their keys. The page can add more. [the table's labels]");
  common.value(
      "--alpha", "RATE", to.alpha,
      "The miss rate that you will fit with, which says how many patients a class needs. [0.1]");
  add_port(common, to);
  add_access_options(app, to);
  add_group_by(more, to);
  more.list("--label-column", "NAME", to.reading.read.label_columns,
            "The column to fill in. It is added if the table has none. [label]")
      ->option_text("NAME");
  more.value("--path-column", "NAME", to.reading.read.path_column,
             "The column that names each row's image. [path, image, image_id...]");
  more.value("--group-column", "NAME", to.reading.read.group_column,
             "The column that names each row's patient, or `none`. [group, patient_id...]");
  add_dicom_options(more, to.reading.images);
  return parser.finish(to);
}

inline void add_method_options(CLI::App& app, Arguments& to) {
  const Section method(app, "The method");
  method.choice<Solver>("--solver", to.fit.solver,
                        "What learns the classes from the features. All but the two ridges, "
                        "simpleshot and ensemble need --prompts.",
                        "ridge, or landmark-ridge past 20,000 rows");
  method.choice<Procedure>(
      "--procedure", to.fit.procedure,
      "full: every labelled row both trains and calibrates. split: half train, and half calibrate.",
      "full, or split for zs-lp, clap and lp++");
  method.choice<Score>("--score", to.fit.score,
                       "The nonconformity score, which says how badly a label fits a row.",
                       "lac, or ordinal with --ordered");
  app.add_flag_callback(
         "--deterministic", [&to] { to.fit.randomised = false; },
         "Leave the random term out of the score.")
      ->group("The method");
  add_visual_weight(method, to.fit.visual_weight);
  add_count(method, to.fit.count);
  add_ignore_groups(method, to.fit.ignore_groups);
  method.value("--experts", "FILE...", to.experts,
               "Files from `expert train`, to combine and then calibrate on SUPPORT.");
  method.choice<Combine>("--combine", to.fit.combine, "How the experts' answers are combined.");
  add_independent_groups(method, to, "the rows of --train-only or of the experts");
}

inline CLI::App& add_fit(CLI::App& parent, Arguments& to) {
  const Parser parser(
      parent, "fit", "Turn labelled images into a predictor, and save it.",
      "  coverset fit labelled/ -o cells.cset\n"
      "  coverset fit manifest.csv --alpha 0.1,mel=0.02 -o skin.cset\n"
      "  coverset fit manifest.csv --outcome cancer=akiec,bcc,mel --alpha 0.05 -o triage.cset\n"
      "  coverset fit local.csv audit.csv --train-only other-site.npz -o local.cset\n"
      "  coverset fit north.held-out.npz --experts north.expert south.expert -o north.cset");
  const auto& [app, common, more] = parser;
  parser.path("SUPPORT", to.inputs,
              fmt::format("The support set, which is the labelled rows to learn from, as one or "
                          "more inputs. Each is {}",
                          data_forms));
  common.value("-o,--output", "FILE", to.output, "The predictor file to write.")->required();
  common.value("--alpha", "RATE", to.alpha,
               "The miss rate: how often a set may lack the true label. A class can have its own, "
               "as in 0.1,mel=0.02. [0.1]");
  add_group_by(common, to);
  common.choice<Guarantee>("--guarantee", to.fit.guarantee,
                           "Whether the miss rate holds for each class, only over all rows "
                           "(marginal), for each source, or for each class at each source.");
  add_outcome(common, to);
  common.choice<Per>("--per", to.fit.per, "Give one answer for each patient (group) or slide.",
                     "one for each row");
  more.value(
      "--train-only", "DATA...", to.train_only,
      "More labelled rows, such as another hospital's, that teach the solver and never calibrate.");
  more.choice<CannotTell>(
      "--cannot-tell", to.fit.cannot_tell,
      "Keep the rows labelled `cannot tell` as a class, or leave them out and narrow the promise.",
      "stop");
  more.list("--ordered", "CLASS", to.fit.ordered,
            "The classes are grades in this order, so a set has no gaps.");
  more.value("--confidence", "LEVEL", to.fit.confidence,
             "Keep the miss rate for this very predictor, with a confidence such as 0.9. Otherwise "
             "it holds on average over support sets.");
  more.value("--max-error", "SHARE", to.fit.max_error,
             "At most this share of the answers given without review may be wrong, such as 0.05.");
  more.flag("--random-sample", to.fit.random_sample,
            "The rows are a random sample, though their classes are equally many under "
            "--max-error, or their labels seem to follow a predictor's decisions.");
  more.choice<Pooling>("--pool", to.fit.pool,
                       "How --per turns the rows of a patient or slide into one.");
  more.flag("--all-findings", to.fit.all_findings,
            "Apply the miss rate to all of an image's findings at once, and not to each.");
  more.repeated("--as-one", "OUTCOME", to.fit.as_one,
                "Calibrate this outcome's classes together, so that the miss rate holds only for "
                "their mix. With --all-findings, `findings` does that for the findings.");
  more.value("--suspects", "FILE", to.suspects,
             "Write a .csv of the rows whose label seems wrong.");
  add_source(more, to);
  add_encoder_options(app, to.reading, true);
  add_method_options(app, to);
  add_table_options(app, to.reading.read, true);
  add_image_options(app, to.reading);
  return parser.finish(to);
}

inline CLI::App& add_embed(CLI::App& parent, Arguments& to) {
  const Parser parser(
      parent, "embed", "Run the encoder once, and save the features for other commands.",
      "  coverset embed labelled/ -o features.npz\n"
      "  coverset embed manifest.csv --encoder facebook/dinov2-small -o features.npz");
  const auto& [app, common, more] = parser;
  parser.path("IMAGES", to.data,
              "An image or slide, a folder of them, or a manifest that lists them.");
  common
      .value("-o,--output", "FILE", to.output,
             "The .npz file to write. If it exists, only new or changed images are encoded.")
      ->required();
  add_group_by(common, to);
  add_encoder_options(app, to.reading, true);
  more.count(
      "--augment", to.augment,
      "For training experts: add altered copies until each class has N images at each source.", 1,
      limits::rows);
  add_table_options(app, to.reading.read, false);
  add_image_options(app, to.reading);
  return parser.finish(to);
}

inline CLI::App& add_compare(CLI::App& parent, Arguments& to) {
  const Parser parser(
      parent, "compare", "Compare methods and numbers of labels over repeated random draws.",
      "  coverset compare features.npz\n"
      "  coverset compare features.npz --methods ridge,logistic-cross --shots 10,20 -o runs.csv\n"
      "  coverset compare siglip.npz dinov2.npz --methods ridge\n"
      "  coverset compare train.npz --test test.npz --protocol fca");
  const auto& [app, common, more] = parser;
  CompareOptions& options = to.compare;
  parser.path("LABELLED", to.inputs,
              fmt::format("One or more labelled data sets. Each is {}", data_forms));
  common.list(
      "--methods", "NAME", options.methods,
      "Any of scp, adapt+scp (which has no guarantee), fca, so-lda, conf-ot, logistic-split and "
      "logistic-cross, or a solver of `fit`, such as ridge or clap:full. [ridge,fca,scp]");
  common
      .list("--shots", "N", options.shots,
            "The numbers of labelled rows for each class. [10,20,40,80, as far as the data allows]")
      ->check(Section::whole_number(1, limits::rows));
  common.count("--seeds", options.seeds, "The number of random draws. [20]", 1, limits::seeds);
  common.list("--alpha", "RATE", options.alphas, "The miss rates. [0.1]");
  common.value("-o,--output", "FILE", to.output, "Also write a .csv with a row for each run.");
  add_report(common, to);
  add_group_by(common, to);
  more.choice<Protocol>("--protocol", options.protocol, "Repeat the experiments of a paper.",
                        "none");
  add_outcome(more, to);
  more.repeated("--test", "FILE", to.tests,
                "Test on these rows in every draw. Give it once for each data set.");
  const auto store_scores = [&options](const std::vector<std::string>& names) {
    for (const std::string& name : names)
      options.scores.push_back(Section::chosen<Score>("--score", name));
  };
  app.add_option_function<std::vector<std::string>>("--score", store_scores,
                                                    "The nonconformity scores, as for `fit`. [lac]")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->option_text("NAME,...")
      ->group("More options");
  more.choice<Guarantee>("--guarantee", options.guarantee,
                         "As for `fit`. Those by source need --protocol ce-vits.",
                         "class, or marginal in a protocol");
  add_count(more, options.count);
  add_ignore_groups(more, options.ignore_groups);
  more.flag("--smooth", options.smooth, "Break ties at random.");
  add_visual_weight(more, options.visual_weight);
  add_encoder_options(app, to.reading, true);
  add_table_options(app, to.reading.read, true);
  add_image_options(app, to.reading);
  return parser.finish(to);
}

inline CLI::App& add_expert_train(CLI::App& parent, Arguments& to) {
  const std::string examples =
      "  coverset expert train features.npz --source north -o north.expert\n"
      "  coverset expert train labelled/ --loss conftr -o south.expert";
  const Parser group(
      parent, "expert",
      "Train one site's classifier, to share with other sites in place of its images.", examples);
  group.app.require_subcommand(1)->set_help_flag("-h,--help", "Show this help.");
  const Parser parser(group.app, "train", "Train an expert on one site's labelled rows.", examples);
  const auto& [app, common, more] = parser;
  parser.path("LABELLED", to.data, fmt::format("One site's rows: {}", data_forms));
  common.value("-o,--output", "FILE", to.output, "The .expert file to write.")->required();
  common.value("--source", "NAME", to.reading.given.source,
               "The site's name. If the input has a source column, only that site's rows are used. "
               "[the column's value, or the output's name]");
  add_group_by(common, to);
  more.value(
      "--held-out", "FILE", to.held_out,
      "Where to write the rows that are kept back for `fit` to calibrate on. [NAME.held-out.npz]");
  more.value("--held-share", "SHARE", to.expert.held_share,
             "The share of the groups to keep back. [0.3]");
  more.count("--epochs", to.expert.epochs, "The number of passes over the rows. [20]", 0,
             limits::epochs);
  more.value("--rate", "RATE", to.expert.rate, "The learning rate. [0.003]");
  more.choice<Loss>("--loss", to.expert.loss,
                    "What training minimises. conftr also penalises large sets.");
  more.value("--alpha", "RATE", to.expert.alpha, "The miss rate that conftr trains for. [0.1]");
  add_ignore_groups(more, to.expert.ignore_groups);
  add_encoder_options(app, to.reading, false);
  add_table_options(app, to.reading.read, true);
  add_image_options(app, to.reading);
  return parser.finish(to);
}

}  // namespace coverset::cli
