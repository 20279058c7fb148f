#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/answers.h"
#include "coverset/comparison.h"
#include "coverset/dataset.h"
#include "coverset/outputs.h"
#include "coverset/predictor.h"
#include "coverset/read_options.h"

namespace coverset {

/// Whether rows without a label are left out, as for fitting, or kept, as for predicting.
enum class Unlabelled { left_out, kept };

/// Opens features, probabilities or logits: an .npz, an .npy, a table, an .h5 file, or a folder or
/// manifest of .h5 files.
std::unique_ptr<RowSource> open_dataset(const std::filesystem::path& path,
                                        const ReadOptions& options = {},
                                        Unlabelled unlabelled = Unlabelled::left_out);
Dataset read_dataset(const std::filesystem::path& path, const ReadOptions& options = {},
                     Unlabelled unlabelled = Unlabelled::left_out);

/// Numbers in the caller's memory, which must outlive the call. With names it is read as a table
/// is, except that if labels are given for it and it has no `texts`, every column is a value.
struct Array {
  MatrixView<float> values = {};
  std::string origin = "the batch";       ///< Names it in messages.
  std::vector<std::string> names = {};    ///< Of the values' columns.
  std::vector<NamedColumn> texts = {};    ///< Its other columns.
  std::optional<NamedColumn> index = {};  ///< Gives the ids, unless a column does.
};

/// Writes features as an .npz that `open_dataset` reads, a batch at a time.
void write_features(RowSource& source, const std::filesystem::path& path);
void write_features(const Dataset& dataset, const std::filesystem::path& path);

/// The schema's encoder and provenance as text, to keep beside a table of its rows, and back.
std::string provenance_json(const Schema& schema);
void set_provenance(Schema& schema, std::string_view text);

struct TileGrid;

/// An image in memory, row by row: grey or RGB, with or without alpha, in 8 or 16 bits a channel.
struct Pixels {
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 3;
  std::size_t bits = 8;
  std::vector<std::byte> bytes = {};
};

/// What one look at the start of an image's file shows.
struct Survey {
  /// A `slide_part` is a DICOM slide's smaller level, label or overview.
  enum class Kind { picture, dicom, slide, slide_part, scout, not_an_image };

  Kind kind = Kind::picture;
  bool deep = false;               ///< It is DICOM or has 16 bits, so the pixel rules apply to it.
  std::size_t frames = 0;          ///< 0 unless it has DICOM tags that can be read.
  std::size_t pixels = 0;          ///< Of one frame. 0 if it cannot be read.
  std::string patient = {};        ///< DICOM's PatientID in UTF-8, if it has one.
  std::string patient_bytes = {};  ///< The same, as it is stored.
  std::string issuer = {};         ///< Of the PatientID, if it names one.
  bool decoded = true;             ///< Otherwise one of those is not in the file's character set.
  std::string study = {};          ///< Its UID, only if there is no PatientID.
};

/// Images that have been found but not opened. `rows` has everything but values, for each path.
struct ImageList {
  Schema schema = {};
  Rows rows = {};
  std::vector<std::filesystem::path> paths = {};

  // `survey_images` fills these. Each is empty or has an entry for each path.
  std::vector<std::optional<std::size_t>> frames = {};       ///< Counting from 0.
  std::vector<std::shared_ptr<const TileGrid>> slides = {};  ///< Each tile will be a row.

  std::size_t pixel_rules = latest_pixel_rules;  ///< `survey_images` takes it from its options.
  std::vector<Pixels> pixels = {};  ///< If the images are in memory. Each path is then empty.

  bool walked = false;               ///< The files were found in folders, and not named one by one.
  std::vector<Survey> surveys = {};  ///< Empty, or an entry for each path.
  /// Its groups are slides or lesions, for want of patients, so a PatientID may take their place.
  bool groups_are_narrow = false;
};

/// Those entries of the list, in that order.
ImageList picked(const ImageList& images, std::span<const std::size_t> entries);
inline void keep(ImageList& images, std::span<const std::size_t> entries) {
  images = picked(images, entries);
}

/// Lists a folder (a subfolder's name is its images' label), a manifest or a single image.
ImageList list_images(const std::filesystem::path& path, const ReadOptions& options = {});

/// Stored values or, if there are none, images that need an encoder.
struct Input {
  std::unique_ptr<RowSource> values = {};
  ImageList images = {};  ///< Beside values, the .h5 files that they come from, if any.
};

/// Whether its name is that of a table or of stored arrays, and not of one image or slide.
bool holds_rows(const std::filesystem::path& path);

/// Opens any form of data.
Input open_input(const std::filesystem::path& path, const ReadOptions& options = {},
                 Unlabelled unlabelled = Unlabelled::left_out);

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
  virtual void write(const AnswerTable& answers) = 0;
  virtual void commit() = 0;
};

/// By the name's ending. An empty path is CSV on standard output. Throws OptionError for another.
Form form_of(const std::filesystem::path& path);

/// `heading` has no rows, and is what is written if none come. GeoJSON needs places on one slide.
std::unique_ptr<ResultWriter> open_results(const std::filesystem::path& path,
                                           const AnswerTable& heading);

/// What a .json file of them would hold.
std::string results_json(const AnswerTable& answers);

/// A .csv with a row for each run. It takes the file's place with the first runs, and from then on
/// holds every finished row and no part of one, however the process ends.
Comparison::Sink open_runs(const std::filesystem::path& path, std::vector<std::string> task_names);

/// A .csv of the predictor's suspects, with their ids in the `support` that it was just fitted on.
void write_suspects(const Predictor& predictor, const Rows& support,
                    const std::filesystem::path& path);

}  // namespace coverset
