#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/account.h"
#include "coverset/matrix.h"

namespace coverset {

/// What a row's numbers are: an encoder's output, or a classifier's.
enum class Content { features, probabilities, logits };

/// The rules that bring DICOM and 16-bit pixels to 8 bits are numbered from 1; see
/// docs/reference/images.md.
inline constexpr std::size_t latest_pixel_rules = 2;

/// One encoder's stretch of a row. Its own feature comes first, and any inner layers' after it.
struct EncoderSpan {
  std::size_t own = 0;
  std::size_t inner = 0;
  bool pooled = false;  ///< The inner layers give four blocks, and its own feature is a fifth.

  bool operator==(const EncoderSpan&) const = default;
};

/// Which encoder made some features. Where several were joined, each field tells of all in turn.
struct EncoderIdentity {
  static constexpr std::string_view name_separator = " + ";

  std::string name = {};
  std::string weights = {};                 ///< SHA-256 of the model's tensors, after any "int8:".
  std::string preprocessing = {};           ///< Canonical JSON.
  std::vector<std::string> locations = {};  ///< The hub names or folders that last opened them.
  std::size_t views = 1;
  std::size_t pixel_rules = 0;          ///< 0 if the images are the same under all of them.
  std::vector<EncoderSpan> parts = {};  ///< For each encoder. Empty if none gives inner layers.
  /// It ran in int8 that is faithful to float32, and so is the same encoder.
  bool int8 = false;
  /// For each location, the hub's commit, or "" for a folder. Empty if none is known.
  std::vector<std::string> commits = {};
  bool float16 = false;  ///< Like `int8`, on a GPU.

  std::string_view precision() const { return int8 ? "int8" : float16 ? "float16" : "float32"; }
  bool is_rounded() const { return int8 || float16; }
  bool gives_same_features(const EncoderIdentity& other) const {
    return weights == other.weights && preprocessing == other.preprocessing &&
           views == other.views && parts == other.parts;
  }
};

/// Its name, and any views.
std::string describe(const EncoderIdentity& encoder);

/// How slides were cut up.
struct Tiling {
  double mpp = 0.5;          ///< Micrometres a pixel.
  std::size_t pixels = 224;  ///< A tile's side, at that resolution.

  bool operator==(const Tiling&) const = default;
};

/// What else rows must share to be comparable. Each part is empty where the input does not say.
struct Provenance {
  std::vector<std::string> columns = {};  ///< A table's features, if named and not numbered.
  std::string extractor = {};             ///< Another tool's name for its encoder.
  std::optional<Tiling> tiling = {};

  bool operator==(const Provenance&) const = default;
};

/// A slide that gave no tile.
struct BareSlide {
  std::string name = {};
  std::string label = {};
  std::string group = {};
  std::string source = {};
};

/// What holds for all rows of a data set.
struct Schema {
  std::string origin = "the data";  ///< Names the input in messages.
  Content content = Content::features;
  std::size_t width = 0;  ///< Values a row.
  /// Names the rows of `prototypes` and the columns of probabilities or logits.
  /// If empty, the classes are the sorted labels.
  std::vector<std::string> classes = {};
  Matrix<float> prototypes = {};  ///< Classes x width: mean unit prompt embeddings. Optional.
  double logit_scale = 100;       ///< Linear, not a logarithm.
  std::optional<EncoderIdentity> encoder = {};
  std::vector<std::string> warnings = {};  ///< What the reader skipped or assumed.
  Provenance provenance = {};
  bool tiled = false;  ///< Its rows have `tiles`.
  /// Labels that differ only in letter case or spacing are one class, and not an error.
  bool merge_labels = false;
  /// How the user said that names give the groups; see ReadOptions. Empty if nothing was said.
  std::string group_by = {};
  /// The columns of 1, 0 and -1 that its labels were read from, if any.
  std::vector<std::string> label_columns = {};
  std::vector<BareSlide> bare_slides = {};
  bool pooled = false;  ///< Each row is a bag that `pool_rows` made.
  /// Rows whose files are missing, and that were left out. Their bags are incomplete.
  std::vector<BareSlide> missing_rows = {};
  bool grouped_by_headers = false;  ///< Its groups are DICOM's PatientIDs.
  /// Its labels are findings, even if each row has exactly one. See `are_findings`.
  bool findings = false;
  Account account = {};
  std::vector<std::string> subgroup_columns = {};  ///< Those that could divide its rows.
  /// It was joined from inputs that use the same ids, so a name that repeats shows no patient.
  bool has_repeated_ids = false;
  /// The widths of a row's consecutive parts, each of which gets a weight of its own. Empty for
  /// one.
  std::vector<std::size_t> blocks = {};
};

/// A square of a slide, in pixels of the slide's full resolution.
struct Tile {
  std::string slide;
  std::int32_t x = 0;  ///< Of the top left corner.
  std::int32_t y = 0;
  std::int32_t side = 0;  ///< 0 if it is not known.
};

/// Features of mirrored, turned and scaled copies of some rows. They stand apart from the rows, so
/// that they cannot validate, calibrate or test. Only an expert's training reads them.
struct Augmented {
  Matrix<float> values = {};
  std::vector<std::string> parents = {};  ///< The id of each one's row.
  std::vector<std::string> fingerprints = {};
};

struct NamedColumn {
  std::string name = {};
  std::vector<std::string> cells = {};

  bool operator==(const NamedColumn&) const = default;
};

/// Some or all rows of a data set. Each vector is empty or has one entry a row.
struct Rows {
  Matrix<float> values = {};  ///< Features need not have unit length.
  /// A class, or findings as `findings_text` writes them.
  std::vector<std::string> labels = {};
  /// The patient, slide or lesion. A row with an empty name is a group of its own.
  std::vector<std::string> groups = {};
  std::vector<std::string> sources = {};
  std::vector<std::string> ids = {};
  /// Why a row's image could not be read, else empty. Such a row's values are ignored.
  std::vector<std::string> problems = {};

  std::size_t first = 0;                     ///< Index of the first row in the whole input.
  std::vector<std::size_t> table_rows = {};  ///< Row numbers as a spreadsheet shows them.
  Augmented augmented = {};                  ///< Filled by `read_all`, and not kept by `select`.
  std::vector<Tile> tiles = {};
  /// Of images encoded with a FeatureStore, which finds them again by these. Not kept by `select`.
  std::vector<std::string> fingerprints = {};
  /// Each row's file as a table names it, where that is not its id.
  std::vector<std::string> paths = {};
  /// Images with the same pixels, but for a turn, a mirror or recompression, share a name here.
  std::vector<std::string> copy_of = {};
  std::vector<std::string> slide_ids = {};  ///< For rows that name a slide and have no place on it.
  std::vector<NamedColumn> others = {};     ///< A table's other columns, if a job keeps them.
  /// For bags: one of its slides has no tissue, or one of its files is missing.
  std::vector<bool> incomplete = {};
  std::vector<std::size_t> bag_sizes = {};  ///< For bags: how many rows each was pooled from.

  std::size_t size() const { return values.rows(); }
  bool readable(std::size_t row) const { return problems.empty() || problems[row].empty(); }
  /// The row's id or, without ids, its index in the whole input.
  std::string id(std::size_t row) const;
};

struct Dataset {
  Schema schema = {};
  Rows rows = {};
};

/// A data set that is read once, front to back, a batch at a time.
class RowSource {
 public:
  virtual ~RowSource() = default;
  virtual const Schema& schema() const = 0;
  virtual std::size_t size() const = 0;
  /// The next `count` rows, or fewer at the end.
  virtual Rows read(std::size_t count) = 0;
  virtual Augmented read_augmented() { return {}; }
};

/// Rows that are in memory already. The data set must outlive it.
class DatasetSource final : public RowSource {
 public:
  explicit DatasetSource(const Dataset& dataset);
  explicit DatasetSource(Dataset&& dataset) = delete;
  const Schema& schema() const override { return dataset_.schema; }
  std::size_t size() const override { return dataset_.rows.size(); }
  Rows read(std::size_t count) override;

 private:
  const Dataset& dataset_;
  std::size_t next_ = 0;
};

/// Throws InputError if the source is too large to hold.
Dataset read_all(RowSource& source);

/// A row's findings as its label. `marks` has 1 for present, 0 for absent and -1 for uncertain,
/// which gives text such as "Edema|Mass?" or "(none)". Rows are findings if any label has a | or is
/// "(none)", and otherwise each label is one class.
std::string findings_text(std::span<const float> marks, std::span<const std::string> names);

/// That for each row. NaN is uncertain, and a row of NaN has no label. Throws InputError, which
/// starts with `origin`, for any other number.
std::vector<std::string> findings_texts(MatrixView<float> marks, std::span<const std::string> names,
                                        const std::string& origin);

/// The label of an image that was looked at, and whose class could not be told.
inline constexpr std::string_view cannot_tell_label = "cannot tell";

/// Labelled data sets as one, with the classes of all. A group that two of them name is one group.
/// Throws InputError for a bad row, and unless their values are of one kind and one encoder.
Dataset join_datasets(std::vector<Dataset> parts);

/// The given rows, in the given order. Also works on rows that have no values yet.
Rows select(const Rows& rows, std::span<const std::size_t> indices);

}  // namespace coverset
