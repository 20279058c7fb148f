#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "coverset/comparison.h"
#include "coverset/dataset.h"
#include "coverset/prediction.h"

namespace coverset {

/// Opens an .npz of features, probabilities or logits.
std::unique_ptr<RowSource> open_dataset(const std::filesystem::path& path);
Dataset read_dataset(const std::filesystem::path& path);

/// Writes features as an .npz that `open_dataset` reads, a batch at a time.
void write_features(RowSource& source, const std::filesystem::path& path);
void write_features(const Dataset& dataset, const std::filesystem::path& path);

/// Images that have been found but not opened. `rows` has everything but values.
struct ImageList {
  Schema schema = {};
  Rows rows = {};
  std::vector<std::filesystem::path> paths = {};
  bool has_inner_folders = false;  ///< Inside class folders. They may well be patients.
};

/// Whether the path is a folder, a manifest or an image, as against arrays.
bool names_images(const std::filesystem::path& path);
/// Lists a folder (a subfolder's name is its images' label), a manifest or a single image.
ImageList list_images(const std::filesystem::path& path);

struct Prompts {
  std::vector<std::string> classes;
  std::vector<std::vector<std::string>> texts;  ///< For each class.
  std::vector<std::string> warnings;
};

/// Reads a table of `label,prompt` rows, in the order of `classes`, which each need a prompt.
/// With no `classes`, takes the table's own.
Prompts read_prompts(const std::filesystem::path& path, std::span<const std::string> classes);

/// Collects results, and shows none of them until `commit`.
class ResultWriter {
 public:
  virtual ~ResultWriter() = default;
  virtual void write(const Rows& rows, const Prediction& prediction) = 0;
  virtual void commit() = 0;
};

/// A .csv, .json or .npz file or, for an empty path, CSV on standard output.
std::unique_ptr<ResultWriter> open_results(const std::filesystem::path& path,
                                           std::vector<std::string> classes, SetRule rule);

/// A .csv with a row for each run. It takes the file's place with the first runs, and from then on
/// holds every finished row and no part of one, however the process ends.
Comparison::Sink open_runs(const std::filesystem::path& path, std::vector<std::string> task_names);

/// Throws unless a file can be written there, so that a long run need not find out at its end.
void check_output(const std::filesystem::path& path);

}  // namespace coverset
