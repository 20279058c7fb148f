#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/account.h"
#include "data/blocks.h"
#include "data/rows.h"
#include "input/added_features.h"
#include "input/refined.h"

namespace coverset {
namespace {

/// Where each of a predictor's named features stands in stored rows, if that is elsewhere.
std::vector<std::size_t> order_for(Schema& schema, const Needs& needs) {
  std::vector<std::string>& names = schema.provenance.columns;
  if (needs.columns.empty() || names.size() != schema.width ||
      std::ranges::equal(names, needs.columns))
    return {};
  const Matcher places(names);
  std::vector<std::size_t> order;
  for (const std::string& name : needs.columns) {
    const auto place = places.exact(name);
    if (!place) return {};  // The predictor says what is wrong.
    order.push_back(*place);
  }
  names = pick(names, order);
  schema.width = order.size();
  return order;
}

Matrix<float> in_order(const Matrix<float>& values, std::span<const std::size_t> order) {
  auto ordered = Matrix<float>::uninitialised(values.rows(), order.size());
  for (std::size_t i = 0; i < values.rows(); ++i)
    std::ranges::transform(order, ordered.row(i).begin(),
                           [&](std::size_t k) { return values(i, k); });
  return ordered;
}

std::string describe_values(const Schema& schema, const Table* table,
                            std::span<const std::size_t> columns) {
  const std::string text = fmt::format("{} {}", schema.width, name_of(schema.content));
  if (columns.empty()) return text + " each";
  const std::string& first = table->columns()[columns.front()].name;
  if (columns.size() == 1) return text + " from " + column_phrase(first);
  return fmt::format("{} from the columns `{}` to `{}`", text, first,
                     table->columns()[columns.back()].name);
}

class RefinedValues final : public RowSource {
 public:
  RefinedValues(Listing&& listing, Refiner&& refiner, Asked& asked, const Needs& needs,
                Oversight oversight)
      : in_(std::move(listing)),
        refiner_(std::move(refiner)),
        needs_(needs),
        oversight_(std::move(oversight)) {
    Schema& schema = in_.schema;
    if (!in_.stored) in_.size = in_.table->size();
    if (in_.bare) schema.content = needs.content.value_or(Content::features);
    if (in_.bare || asked->content == schema.content)
      schema.content = asked.use(&ReadOptions::content).value_or(schema.content);
    if (schema.content == Content::probabilities && schema.width == 1) {
      one_probability_.emplace(schema, needs);
    } else if (needs.reads_labels() && !needs.content && schema.classes.empty()) {
      has_unnamed_classes_ = (schema.content != Content::features || !schema.prototypes.empty()) &&
                             in_.borrowed.data == nullptr && schema.provenance.columns.empty();
    }
    order_ = order_for(schema, needs);
    if (is_counted()) {
      schema.account.unit = "rows";
      if (in_.table || schema.account.values_from.empty())
        schema.account.values_from =
            describe_values(schema, in_.table.get(), refiner_.layout.values);
    }
    if (schema.content == Content::features) {
      if (!asked->add_features.empty()) added_.emplace(asked, needs, schema);
      if (!asked.use(&ReadOptions::blocks).empty()) set_blocks(schema, asked->blocks);
    }
    if (needs.may_borrow && !needs.per && order_.empty() && !added_ &&
        schema.width == needs.width && schema.content == Content::features &&
        needs.content == Content::features)
      borrowed = in_.borrowed;
    pass_on_warnings(schema, oversight_);
  }

  MatrixView<float> borrowed;

  const Schema& schema() const override { return in_.schema; }
  /// With any rows that will be left out.
  std::size_t size() const override { return in_.size; }
  Augmented read_augmented() override {
    return in_.augmented && !added_ ? in_.augmented() : Augmented();
  }

  Rows read(std::size_t count) override {
    Rows rows;
    while (rows.size() == 0 && next_ < in_.size) rows = next(std::min(count, in_.size - next_));
    return rows;
  }

 private:
  /// Predicting gives no account, since it must not take more memory for more rows.
  bool is_counted() const {
    return !in_.settled && (needs_.reads_labels() || needs_.keeps_columns);
  }

  Rows next(std::size_t count) {
    Schema& schema = in_.schema;
    Rows rows = in_.stored ? in_.stored(count) : Rows();
    const std::size_t first = rows.first += next_;
    refiner_.add_table(in_.table.get(), schema, rows, count);
    if (in_.borrowed.data != nullptr) {
      rows.values = Matrix<float>::uninitialised(count, borrowed.data ? 0 : in_.borrowed.cols);
      std::copy_n(in_.borrowed.row(next_).data(), rows.values.flat().size(), rows.values.data());
    }
    next_ += count;
    refiner_.add_given(schema, rows, count, in_.size);
    refiner_.label(schema, rows, count, in_.size, [&](std::span<const std::size_t> kept) {
      // So that a message can still say which row it means.
      for (std::size_t i = rows.ids.size(); i < count; ++i)
        rows.ids.push_back(std::to_string(first + i));
      (rows = select(rows, kept)).first = first;
    });
    refiner_.group(schema, rows, rows.size(), count == in_.size);
    if (!order_.empty()) rows.values = in_order(rows.values, order_);
    if (added_) added_->add_to(rows);
    if (is_counted()) counter_.add(schema.account, rows, rows.size());
    if (one_probability_) one_probability_->complete(schema, rows, next_ == in_.size);
    if (std::exchange(has_unnamed_classes_, false) &&
        !std::ranges::all_of(rows.labels,
                             [](const auto& x) { return x.empty() || parse_number(x); }))
      warn(schema,
           "it has no `classes` to name its columns, so they are taken to be in the sorted order "
           "of the labels");
    pass_on_warnings(schema, oversight_);
    constexpr std::size_t most_ids = 50'000;
    if (oversight_.notice && (needs_.reads_labels() || first < most_ids))
      mind_repeat(ids_.find(schema, rows), needs_, oversight_.notice);
    return rows;
  }

  Listing in_;
  Refiner refiner_;
  Needs needs_;
  Oversight oversight_;
  std::optional<OneProbability> one_probability_;
  std::vector<std::size_t> order_;
  std::optional<AddedFeatures> added_;
  RepeatedIds ids_;
  RowCounter counter_;
  bool has_unnamed_classes_ = false;
  std::size_t next_ = 0;
};

}  // namespace

void refine_values(Intake& intake, Listing&& listing, Refiner&& refiner, Asked& asked,
                   const Needs& needs, const Oversight& oversight) {
  auto values = std::make_unique<RefinedValues>(std::move(listing), std::move(refiner), asked,
                                                needs, oversight);
  intake.borrowed = values->borrowed;
  intake.values = std::move(values);
}

}  // namespace coverset
