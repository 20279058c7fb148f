#pragma once

#include <bitset>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "coverset/formats.h"
#include "formats/tables/table.h"

namespace coverset {

/// What any input holds, before options are applied. It has stored values, files or a folder, or
/// else its table holds the values or names the files.
struct Listing {
  Schema schema;
  std::unique_ptr<Table> table = {};
  std::filesystem::path root = {};  ///< Where the table's paths start.
  bool is_folder = false;           ///< It is `root`, which has not been walked yet.
  ImageList files = {};             ///< Without its schema.

  std::size_t size = 0;
  /// The next rows, with what the format itself says of them.
  std::function<Rows(std::size_t count)> stored = {};
  std::function<Augmented()> augmented = {};
  /// Values in the caller's memory, which `stored` then leaves out.
  MatrixView<float> borrowed = {};

  bool bare = false;     ///< Nothing says what its values are.
  bool settled = false;  ///< Options have been applied to it before.
  bool keyless = false;  ///< Its ids and groups are made up, and so no table can know them.
};

/// A row of an audit's table.
struct AuditCase {
  std::uint64_t key;  ///< See LoggedRow.
  std::string id;
  std::string label;
  std::string group;
};

/// For each key of an audit's cases, whether some input had that row.
using MetCases = std::map<std::uint64_t, bool>;

/// For each file of added features and each of its rows: a hash of the row that took it, or 0.
using Claims = std::map<std::filesystem::path, std::vector<std::size_t>>;

/// What a table that coverset wrote shows of how it got its labels.
struct LabelOrigin {
  std::string table;
  bool is_audit = false;
  bool is_results = false;
  /// As a clause: an audit's gaps, or the sign that the labels of results follow their decisions.
  std::optional<std::string> flaw = {};
  /// A weaker sign of that, which results that are whole may show too.
  std::optional<std::string> doubt = {};
  std::vector<AuditCase> cases = {};
};

/// The reading options, and which of them have been used.
class Asked {
 public:
  explicit Asked(const ReadOptions& options) : options_(options) {}

  /// A look, which is no use.
  const ReadOptions* operator->() const { return &options_; }
  template <class Field>
  const Field& look(Field ReadOptions::* field) const {
    return options_.*field;
  }
  template <class Field>
  bool is_used(Field ReadOptions::* field) const {
    return used_[place_of(&look(field))];
  }
  template <class Field>
  const Field& use(Field ReadOptions::* field) {
    used_.set(place_of(&(options_.*field)));
    return options_.*field;
  }
  void use_as(const Asked& other) { used_ |= other.used_; }
  /// Throws InputError for one that is set and has not been used.
  void refuse_unused(const std::string& origin) const;

 private:
  std::size_t place_of(const void* field) const {
    return static_cast<const char*>(field) - reinterpret_cast<const char*>(&options_);
  }

  const ReadOptions& options_;
  std::bitset<sizeof(ReadOptions)> used_;
};

/// What a job needs of its input.
struct Needs {
  enum class Labels {
    required,  ///< A row without one is left out.
    welcome,   ///< Every row is kept.
    ignored    ///< They play no part, so nothing about them is questioned.
  };

  Labels labels = Labels::required;
  bool only_trains = false;  ///< So no promise depends on which of its rows have a label.
  bool images_only = false;
  bool every_file = true;       ///< Otherwise a missing one is left for the job to flag.
  bool may_borrow = false;      ///< It can take the predictor's features where they lie.
  bool shares_options = false;  ///< Those for images may be meant for another input.
  bool keeps_columns = false;   ///< It wants a table's other columns too.
  std::optional<Per> per = {};  ///< A bag needs all its rows, so none is left out for its label.
  Pooling pool = Pooling::mean;

  // What the rows must match: a predictor, an expert or other rows. Each part may be empty.
  std::string_view origin = {};
  std::optional<Content> content = {};
  std::size_t width = 0;
  bool has_blocks = false;
  std::span<const std::string> columns = {};
  std::span<const std::string> classes = {};
  bool findings = false;
  std::string_view group_by = {};  ///< Is used where it matches, for rows that name no group.
  const EncoderIdentity* encoder = nullptr;
  std::optional<Tiling> tiling = {};
  std::span<const std::string> by = {};  ///< Columns that it wants, for subgroups.

  /// For one of several inputs: it is told which options were used, in place of refusing the rest.
  Asked* shared_use = nullptr;
  MetCases* shared_cases = nullptr;  ///< Likewise, for an audit that gives several their labels.
  Claims* shared_claims = nullptr;   ///< Likewise, for added features.
  /// Is told of each table that coverset wrote, once that has been read.
  std::function<void(const LabelOrigin&)> watch_labels = {};

  bool reads_labels() const { return labels != Labels::ignored; }
  bool one_class_each() const { return !classes.empty() && !findings; }
};

// Each form of input. Those in memory must outlive their listings.
Listing list_input(const std::filesystem::path& path, Asked& asked, const Needs& needs);
Listing list_input(const std::vector<std::filesystem::path>& paths);
Listing list_input(const std::vector<Pixels>& pixels);
Listing list_input(const Array& array);
Listing list_input(const std::shared_ptr<const Dataset>& dataset);
Listing list_input(ImageList images);

Listing list_npy(const std::filesystem::path& path, Asked& asked, const Needs& needs);
Listing list_npz(const std::filesystem::path& path, Asked& asked, const Needs& needs);
/// Whether an array of that name would be read as more than a column.
bool has_meaning_in_npz(std::string_view name);
Listing list_h5(ImageList files, Asked& asked, const Needs& needs);

/// Whether every row could be a classifier's probabilities, and they are not just one-hot labels.
bool are_probabilities(const Matrix<float>& sample);
/// What rows of numbers with no telling name are, going by the options and the first few.
Content guess_content(const Matrix<float>& sample, Asked& asked, const Needs& needs,
                      Schema& schema);

}  // namespace coverset
