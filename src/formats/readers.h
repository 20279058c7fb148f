#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "coverset/formats.h"

// One reader for each form of stored values. `open_input` chooses among them.
namespace coverset {

class Table;
struct ColumnRoles;

std::unique_ptr<RowSource> open_npz(const std::filesystem::path& path, const ReadOptions& options);
std::unique_ptr<RowSource> open_npy(const std::filesystem::path& path, const ReadOptions& options);
std::unique_ptr<RowSource> open_h5(ImageList files, const ReadOptions& options);
std::unique_ptr<RowSource> read_values(std::unique_ptr<Table> table, Schema schema,
                                       ColumnRoles roles, std::vector<std::size_t> values);

}  // namespace coverset
