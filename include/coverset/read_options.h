#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/options.h"

namespace coverset {

/// Settles what a file leaves open. Most files need none of it.
struct ReadOptions {
  /// As a column's name: use none, whatever the file has.
  static constexpr std::string_view none = "none";

  // Names of a table's columns or an .npz's arrays. By default, the well-known ones are used.
  std::vector<std::string> label_columns = {};  ///< Several hold 1, 0 and -1.
  std::string group_column = {};
  std::string source_column = {};
  std::string id_column = {};
  std::string path_column = {};
  /// Names, patterns with `*`, and ranges `first:last`.
  std::vector<std::string> feature_columns = {};
  std::optional<Content> content = {};

  /// `folder`, `none`, or a regular expression whose first capture in a path or id is the group.
  /// By default, only conventions that are certain are taken.
  std::string group_by = {};

  /// Labels, groups or sources kept apart from the rows: an .npy, a list or a table. With a folder,
  /// a manifest of it.
  std::filesystem::path labels = {};
  bool merge_labels = false;  ///< See Schema.
  bool single_label =
      false;  ///< Leave out rows with several labels or none, which are otherwise findings.
  bool skip_missing = false;  ///< Leave out a manifest's rows whose file is not there.
  bool keep_masks = false;
  bool keep_scouts = false;
  /// The side of an .h5 file's tiles, in full-resolution pixels, if the file does not give it.
  std::size_t tile = 0;

  /// If false, the rows are to be predicted, so none is left out for lack of a label.
  bool labelled = true;
  /// If the rows are to be pooled. A bag needs all its rows, so none is left out for its label.
  std::optional<Per> per = {};
  /// What a predictor was fitted on. These choose among a table's columns.
  std::optional<Content> expected_content = {};
  std::vector<std::string> expected_columns = {};
  std::vector<std::string> expected_classes = {};  ///< Subfolders with other names are no labels.
  bool expects_findings = false;
  std::string expected_group_by = {};  ///< Is used where it matches, for rows that name no group.
  std::size_t expected_width = 0;      ///< For a slide with no tiles, which may not say.
};

}  // namespace coverset
