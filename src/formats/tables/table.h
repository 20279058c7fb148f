#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "coverset/dataset.h"

namespace coverset {

struct Column {
  std::string name;
  /// Its first few cells, trimmed; for lists, their items. None if it holds neither text nor
  /// numbers.
  std::vector<std::string> sample = {};
  std::size_t list_length = 0;  ///< Above 0 if each cell is a list of numbers.
  /// Each cell holds an image file's bytes. As text, it is that file's name, if it has one.
  bool holds_images = false;
  bool has_distinct_names = false;  ///< Each of those images has a name, which no other has.
  bool is_free_text = false;        ///< It is only passed on, so any text will do.
  bool is_index = false;            ///< A DataFrame's.
  std::string alias = {};           ///< The usual name of what it holds, if its format has another.
  /// The classes that the file declares for it, in the order of a classifier's outputs.
  std::vector<std::string> classes = {};

  /// Going by most of the sample, so that one bad cell does not hide a column.
  bool is_numeric() const;
};

/// Some rows of the chosen columns.
struct Cells {
  std::vector<std::vector<std::string>> texts;  ///< Trimmed, by column and then by row.
  Matrix<float> numbers;
  std::vector<std::size_t> row_numbers;  ///< As a spreadsheet shows them.
};

/// A text table, a workbook's sheet or a Parquet file, without its blank rows. It is read once,
/// front to back.
class Table {
 public:
  virtual ~Table() = default;

  const std::string& origin() const { return origin_; }
  const std::vector<Column>& columns() const { return columns_; }
  std::vector<std::string> names() const;
  std::size_t size() const { return size_; }

  std::vector<std::string> warnings;  ///< What opening it assumed.
  bool in_memory = false;
  bool is_matrix = false;  ///< It is in memory, and all numbers but for any index.

  /// Whether the column has one text or number for each row.
  virtual bool has_cells(std::size_t column) const {
    const Column& own = columns_[column];
    return own.list_length == 0 && !own.holds_images && !own.sample.empty();
  }
  void allow_any_text(std::size_t column) { columns_[column].is_free_text = true; }
  /// Throws InputError if the column cannot hold labels. Where a predictor's `classes` are numbers
  /// and the column's own are not, its labels stay the numbers that are stored.
  void expect_labels(std::size_t column, std::span<const std::string> classes);
  /// Is told which columns `read` will choose as text, and which of those is the label, in case its
  /// format gives labels a meaning. `findings` are a predictor's.
  virtual void prepare(std::span<const std::size_t> /*texts*/, std::optional<std::size_t> /*label*/,
                       std::span<const std::string> /*findings*/, Schema& /*schema*/) {}

  /// The next `count` rows, or fewer at the end. Every call must choose the same columns. `numbers`
  /// is either one column of lists, or plain ones.
  Cells read(std::size_t count, std::span<const std::size_t> texts,
             std::span<const std::size_t> numbers = {});
  /// To read it whole. Throws InputError if the rows are none, or too many to hold.
  std::size_t checked_size() const;

 protected:
  /// How many rows `Column::sample` should have.
  std::size_t sample_rows() const;
  /// Throws InputError unless the text can be a name.
  std::string text_cell(std::string_view text, std::size_t row_number, std::size_t column) const;

  std::string origin_;
  std::vector<Column> columns_;
  std::size_t size_ = 0;

 private:
  /// Adds `cells.numbers.rows()` rows, which the table still has.
  virtual void fill(Cells& cells, std::span<const std::size_t> texts,
                    std::span<const std::size_t> numbers) = 0;

  std::size_t next_ = 0;
};

bool is_parquet(const std::filesystem::path& path);
bool is_json_lines(const std::filesystem::path& path);
bool is_workbook(const std::filesystem::path& path);
bool is_table(const std::filesystem::path& path);

/// In text or a workbook, a line with a cell named in `known` (as by `column_key`) is taken for the
/// header before any other.
std::unique_ptr<Table> open_table(const std::filesystem::path& path,
                                  std::span<const std::string> known);
std::unique_ptr<Table> open_text_table(const std::filesystem::path& path,
                                       std::span<const std::string> known);
std::unique_ptr<Table> open_parquet(const std::filesystem::path& path);

/// The usual names of the columns that describe rows, as `column_key` gives them. In each list, the
/// first that a table has is used.
struct UsualNames {
  using Names = std::vector<std::string>;

  Names labels{"label", "labels", "class", "dx", "diagnosis", "target", "findinglabels"};
  // The widest grouping comes first.
  Names groups{"group",       "groups",        "groupid",       "patient", "patientid",
               "patientids",  "patientno",     "patientnumber", "subject", "subjectid",
               "participant", "participantid", "personid",      "mrn",     "ptid",
               "patid",       "caseid",        "slide",         "slideid", "lesionid"};
  Names sources{"source", "sources"};
  Names ids{"id", "ids"};
  Names paths{"path",    "imagepath", "filepath", "filename",   "file",    "image",
              "imageid", "imagename", "isicid",   "imageindex", "imgpath", "slidepath"};
  Names file_names{"slideid", "slide", "wsi", "id"};  ///< If there is no path.
};
const UsualNames& usual_names();

/// Those by which to know a header. They take nothing from the options, so that every command finds
/// the same one.
std::vector<std::string> header_keys();

/// The number that a cell holds, with a decimal point or comma.
struct CellNumber {
  explicit CellNumber(std::string_view cell);

  double value = 0;
  bool valid = false;
  bool has_comma = false;
};

}  // namespace coverset
