#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/explain.h"
#include "coverset/prediction.h"

// Results as named, typed columns. Every form of output is one serialisation of them.
namespace coverset {

/// A form may leave out a column that it has no place for.
enum class Form { csv, json, npz, geojson, frame };

/// The types that a column can have. Each has an entry for every row.
namespace column {

using Texts = std::vector<std::string>;
using Counts = std::vector<std::int64_t>;
using Numbers = std::vector<double>;
using Labels = std::vector<std::int32_t>;  ///< Indices of classes, or -1 for none.
using Sets = std::vector<LabelSet>;
using Words = std::vector<std::vector<std::string_view>>;
using Places = std::span<const Tile>;
using Examples = std::span<const std::vector<Similar>>;

template <class Number>
struct ByClass {
  const Matrix<Number>* values;
  std::string_view prefix;  ///< Stands before each class's name, where each has a column.
};

}  // namespace column

struct AnswerColumn {
  std::string name;
  std::variant<column::Texts, column::Counts, column::Numbers, column::Labels, column::Sets,
               column::Words, column::Places, column::ByClass<double>, column::ByClass<float>,
               column::Examples>
      values;
};

/// It refers to the classes, rows and prediction that it was made from.
struct AnswerTable {
  std::span<const std::string> classes;
  std::vector<double> alpha;  ///< For each of those. An outcome has the least of its classes'.
  std::size_t rows = 0;
  std::vector<AnswerColumn> columns = {};
  column::Labels decisions = {};  ///< That column, as `Prediction::decision` gives it.
};

/// What the results repeat of their input. All batches of one input must have the same.
struct Repeated {
  static Repeated of(const Rows& rows, bool places) {
    return {places, !rows.groups.empty(), !rows.sources.empty(), !rows.labels.empty()};
  }

  bool places = false;
  bool groups = false;
  bool sources = false;
  bool labels = false;
};

/// Each row's set and decision, which the results and the log share.
struct Decided {
  column::Sets sets;
  column::Labels decisions;
};

Decided decide(const Prediction& prediction, const SetRule& rule);

/// Only the rows' details are read, and not their values. `decided` is worked out unless it is
/// given.
AnswerTable answer_table(Form form, const Rows& rows, const Prediction& prediction,
                         std::span<const std::string> classes, const SetRule& rule,
                         Repeated repeated, const std::optional<Explanations>& similar = {},
                         std::optional<Decided> decided = {});

std::string_view decision_name(std::int32_t decision, std::span<const std::string> labels);

/// A column as a spreadsheet has it.
struct FlatColumn {
  std::string name;
  std::variant<column::Texts, column::Counts, column::Numbers> cells;
};

/// Sets, words and examples are joined by |, and a place or the classes' numbers take several
/// columns.
std::vector<FlatColumn> flattened(const AnswerColumn& column, std::span<const std::string> classes);
std::vector<FlatColumn> flattened(const AnswerTable& table);

/// Rows x classes: 1 where the set holds the label.
Matrix<std::uint8_t> set_matrix(const column::Sets& sets, std::size_t classes);

column::Sets sets_of(const Prediction& prediction, const SetRule& rule);
column::Sets present_of(const Prediction& prediction, const SetRule& rule);
column::Labels decisions_of(const Prediction& prediction, const SetRule& rule);

}  // namespace coverset
