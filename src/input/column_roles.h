#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "coverset/read_options.h"

namespace coverset {

/// Which of a table's columns, or of an .npz's arrays, describe its rows.
struct ColumnRoles {
  std::optional<std::size_t> label = {};
  std::vector<std::size_t> one_hot = {};  ///< In place of `label`.
  std::optional<std::size_t> group = {};
  std::optional<std::size_t> source = {};
  std::optional<std::size_t> id = {};
  std::optional<std::size_t> path = {};
  std::optional<std::size_t> slide = {};  ///< It may be the group too.
  /// Those, and any others with a well-known name. None is a feature.
  std::set<std::size_t> reserved = {};
};

/// Takes the columns that the options name, else the well-known ones. Warns of what it assumed, and
/// of any column that looks like a patient's id and is not the group.
ColumnRoles find_roles(std::span<const std::string> names, const ReadOptions& options,
                       Schema& schema);

/// The first of `wanted` that is there. Throws InputError if two columns have that name.
std::optional<std::size_t> find_column(std::span<const std::string> names,
                                       std::span<const std::string> wanted,
                                       const std::string& origin);

/// A column that names files, in a table that has no path column: its slides or its ids.
std::optional<std::size_t> find_file_names(std::span<const std::string> names,
                                           const std::string& origin);

/// Names by which to know a header. They take nothing from the options, so that every command finds
/// the same one.
std::vector<std::string> header_keys();

bool is_label_name(const std::string& name);

/// Whether a numeric column is an index, an age or the like.
bool is_metadata_name(const std::string& name);

// For input that has no such columns. An option that was dropped in silence could void the
// guarantee.
void refuse_feature_columns(const ReadOptions& options, const std::string& origin);
void refuse_columns(const ReadOptions& options, const std::string& origin);

}  // namespace coverset
