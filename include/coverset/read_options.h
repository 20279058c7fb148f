#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/notices.h"
#include "coverset/options.h"

namespace coverset {

/// Settles what an input leaves open. Most need none of it, and one that would do nothing is
/// refused. `for_each_option` says what each means.
struct ReadOptions {
  /// As a column's name: use none, whatever the input has.
  static constexpr std::string_view none = "none";

  std::vector<std::string> label_columns = {};
  std::string group_column = {};
  std::string source_column = {};
  std::string id_column = {};
  std::string path_column = {};
  std::vector<std::string> feature_columns = {};
  std::optional<Content> content = {};
  std::string group_by = {};
  std::filesystem::path labels = {};
  std::vector<NamedColumn> label_table = {};  ///< In place of the file `labels`.
  std::string join = {};
  bool merge_labels = false;
  bool single_label = false;
  bool skip_missing = false;
  bool keep_masks = false;
  bool keep_scouts = false;
  bool trust_groups = false;
  std::size_t tile = 0;
  std::vector<std::size_t> blocks = {};
  std::vector<std::filesystem::path> add_features = {};
};

/// A reading option, as the command, Python and the library's refusals show it.
struct ReadOption {
  /// What it tells of, which decides where a command offers it.
  enum class Topic { labels, rows, values, images, patients, tiles };

  const char* name;
  Topic topic;
  const char* only_for;  ///< Completes "it is only for".
  const char* value;     ///< Stands for its value in the help.
  const char* help;
};

template <class Options, class Visit>
void for_each_option(Options& options, const Visit& visit) {
  using enum ReadOption::Topic;
  constexpr const char* tables = "a table's own column, where nothing is given in its place";
  visit({"label_column", labels, tables, "NAME",
         "The column of labels, or several columns of 1, 0 and -1. [label, class, dx...]"},
        options.label_columns);
  visit({"group_column", labels, tables, "NAME",
         "The column that names each row's patient, slide or lesion, or `none`. [group, "
         "patient_id...]"},
        options.group_column);
  visit(
      {"id_column", labels, tables, "NAME", "The column that identifies each row, or `none`. [id]"},
      options.id_column);
  visit({"source_column", rows, tables, "NAME",
         "The column that names each row's site or scanner, or `none`. [source]"},
        options.source_column);
  visit({"path_column", rows, "a table that names files", "NAME",
         "The column that names each row's image or .h5 file. [path, image, image_id...]"},
        options.path_column);
  visit({"feature_columns", values, "a table of features or a classifier's outputs", "NAME",
         "The columns of features, such as 'f*' or first:last. [the numbered columns]"},
        options.feature_columns);
  visit(
      {"content", values, "stored numbers that do not say otherwise", "", "What the numbers are."},
      options.content);
  visit({"blocks", values, "stored features", "WIDTH",
         "The widths of a row's consecutive parts, each of which gets a weight of its own. [as the "
         "file says, or one block]"},
        options.blocks);
  visit({"add_features", values, "stored features", "DATA",
         "Another model's features of the same images or slides. They are matched by id, and get a "
         "weight of their own. Repeat the option for several models."},
        options.add_features);
  visit(
      {"labels", rows, "rows whose labels, groups or sources it would give", "FILE",
       "An .npy, a list or a table that holds the labels or groups, if the data itself does not."},
      options.labels);
  visit({"join", rows, "a second table, which ‹labels› gives"_marked, "COLUMN",
         "The column by which rows find their labels in that table, or OWN=THEIRS if it has two "
         "names, or `none` to pair them by position. [the id, or the column that they share]"},
        options.join);
  visit({"merge_labels", rows, "rows whose labels are used", "",
         "Take labels that differ only in letter case or spacing as one class."},
        options.merge_labels);
  visit({"single_label", rows, "rows whose labels are used", "",
         "Leave out rows with several labels or none. Otherwise such labels are read as findings."},
        options.single_label);
  visit({"skip_missing", rows, "a manifest or a list of files", "",
         "Leave out the rows of a manifest whose file is missing."},
        options.skip_missing);
  visit({"keep_masks", images, "images that are found in folders", "",
         "Read the segmentation masks in a folder as images. Otherwise they are skipped."},
        options.keep_masks);
  visit({"keep_scouts", images, "images that are found in folders", "",
         "Read the scout views of CT and MR in a folder. Otherwise they are skipped."},
        options.keep_scouts);
  visit({"trust_groups", images, "images that are pooled by ‹per›"_marked, "",
         "Give a group or slide one answer even if its DICOM files have different PatientIDs."},
        options.trust_groups);
  visit({"group_by", patients, "rows whose groups are not given", "RULE",
         "Take each row's patient from its path or id. RULE is `folder`, `none`, or a regular "
         "expression whose first capture is the patient."},
        options.group_by);
  visit({"tile", tiles, "slides and their .h5 files", "N",
         "A tile's side, in pixels. [as fitted, or 224]"},
        options.tile);
}

/// What the caller knows of an input, in place of what that says itself. Each part may be empty.
struct Given {
  // An entry for each row or, if the input is images or slides, for each of those.
  std::vector<std::string> labels = {};
  std::vector<std::string> groups = {};
  std::vector<std::string> sources = {};
  std::vector<std::string> slide_ids = {};

  std::string source = {};                ///< Of every row. A row that names another is an error.
  std::vector<std::string> classes = {};  ///< See Schema, also for the next three.
  Matrix<float> prototypes = {};
  double logit_scale = 100;
  std::vector<std::string> label_columns = {};
  std::vector<std::string> ids = {};      ///< An entry for each row, like the first four.
  std::vector<NamedColumn> columns = {};  ///< For the subgroups of an evaluation.
};

}  // namespace coverset
