#include "request_rows.h"

#include <fmt/format.h>

#include "coverset/options.h"
#include "refusal.h"

namespace coverset::serve {

RequestRows::RequestRows(const Summary& summary)
    : content_(summary.content), needed_(summary.width) {
  // It may take its own part of rows that also have inner layers.
  for (const EncoderSpan& part : summary.taken_from) widest_ += part.inner;
}

std::string_view RequestRows::values_key() const { return name_of(content_); }

bool RequestRows::is_values_key(std::string_view key) const {
  return key == "features" || key == values_key();
}

std::vector<std::string>* RequestRows::names(std::string_view key) {
  if (key == "ids") return &rows_.ids;
  if (key == "groups") return &rows_.groups;
  return key == "sources" ? &rows_.sources : nullptr;
}

void RequestRows::check_count(std::size_t rows) {
  if (rows <= most_rows) return;
  throw Refusal(
      413, fmt::format("the request passes the limit of {} rows. Send it in parts", most_rows));
}

void RequestRows::check_width(std::size_t width) const {
  if (width <= widest_) return;
  throw Refusal(
      422, fmt::format("the request: its first row has width {}, and the predictor needs width {}",
                       width, needed_));
}

Dataset RequestRows::finish(Matrix<float> values) {
  for (const std::string_view key : name_keys) {
    if (const std::size_t count = names(key)->size(); count != 0 && count != values.rows())
      throw Refusal(400, fmt::format("the request has {} rows and {} `{}`; each row needs one",
                                     values.rows(), count, key));
  }
  rows_.values = std::move(values);
  return {{.origin = "the request", .content = content_, .width = rows_.values.cols()},
          std::move(rows_)};
}

}  // namespace coverset::serve
