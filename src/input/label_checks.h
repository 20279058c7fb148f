#pragma once

#include <memory>

#include "coverset/formats.h"
#include "formats/tables/table.h"
#include "input/column_roles.h"

// What can be wrong with a table's labels.
namespace coverset {

/// Empties a cell such as NA or #N/A.
void clear_missing(std::vector<std::string>& cells);

/// Throws InputError if another column could as well be the label. Warns if the label seems to have
/// a word for a missing one.
void check_label_column(const Table& table, const ColumnRoles& roles, const ReadOptions& options,
                        Schema& schema);

/// If some file has two labels, each file becomes one row with all its findings.
void join_rows_of_a_file(ImageList& list);

/// These leave out the rows that have no label or, if `single`, not exactly one. They count them in
/// a warning.
std::unique_ptr<RowSource> without_unlabelled(std::unique_ptr<RowSource> source, bool single);
void leave_out_unlabelled(ImageList& list, bool single);

/// The rows whose labels can be checked before they are pooled.
Rows labelled_rows(const ImageList& list, const ReadOptions& options);

}  // namespace coverset
