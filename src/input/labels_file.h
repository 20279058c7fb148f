#pragma once

#include <memory>
#include <utility>

#include "coverset/formats.h"

// Labels, groups and sources that are kept in a file of their own: `options.labels`.
namespace coverset {

/// The options for the data, and for that file. A column that they name is its own, if it has one.
std::pair<ReadOptions, ReadOptions> share_columns(const ReadOptions& options);

std::unique_ptr<RowSource> with_labels(std::unique_ptr<RowSource> source,
                                       const ReadOptions& options);
void add_labels(ImageList& images, const ReadOptions& options);

/// The rows of that file, if it is a table. Its warnings go to the schema.
Rows read_label_table(const ReadOptions& options, Schema& schema);

}  // namespace coverset
