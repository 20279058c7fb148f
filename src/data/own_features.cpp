#include "data/own_features.h"

#include <algorithm>
#include <cmath>

#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/blocks.h"
#include "data/rows.h"

namespace coverset {
namespace {

/// Each part's own stretch, times that power of what gives them equal shares of a unit row.
Matrix<float> own_columns(std::span<const EncoderSpan> parts, MatrixView<float> values,
                          double power) {
  auto own = Matrix<float>::uninitialised(values.rows, own_width(parts, values.cols));
  for (std::size_t from = 0, to = 0; const EncoderSpan& part : parts) {
    const double share = own_share(part, parts) * static_cast<double>(parts.size());
    const auto scale = static_cast<float>(std::pow(share, -power / 2));
    for (std::size_t i = 0; i < values.rows; ++i) {
      std::ranges::transform(values.row(i).subspan(from, part.own), &own(i, to),
                             [&](float x) { return x * scale; });
    }
    from += part.own + part.inner;
    to += part.own;
  }
  return own;
}

void drop_suffixes(std::string& name) {
  for (const std::string_view suffix : {inner_suffix, pooled_suffix}) {
    for (std::size_t at = 0; (at = name.find(suffix, at)) != std::string::npos;) {
      const std::string_view rest = std::string_view(name).substr(at + suffix.size());
      if (rest.empty() || rest.starts_with(EncoderIdentity::name_separator)) {
        name.erase(at, suffix.size());
      } else {
        ++at;
      }
    }
  }
}

/// The rows' own part is scaled up, so its prototypes' logits are scaled down by as much.
void take_own_prototypes(std::span<const EncoderSpan> parts, Schema& schema) {
  const Matrix<float> whole = std::move(schema.prototypes);
  schema.prototypes = own_columns(parts, whole, -1);
  const double length = squared_length(whole.flat());
  const double ratio =
      length > 0 ? std::sqrt(squared_length(schema.prototypes.flat()) / length) : 0;
  if (!(ratio > 0)) return;
  schema.logit_scale *= ratio;
  for (float& value : schema.prototypes.flat()) value = static_cast<float>(value / ratio);
}

}  // namespace

std::size_t own_width(std::span<const EncoderSpan> parts, std::size_t width) {
  std::size_t own = 0;
  std::size_t all = 0;
  for (const EncoderSpan& part : parts) {
    if (part.own == 0 || std::max(part.own, part.inner) > limits::width) return 0;
    own += part.own;
    all += part.own + part.inner;
  }
  return all == width && own < all ? own : 0;
}

std::size_t own_width(const Schema& schema) {
  return schema.encoder && schema.content == Content::features
             ? own_width(schema.encoder->parts, schema.width)
             : 0;
}

Matrix<float> own_values(std::span<const EncoderSpan> parts, MatrixView<float> values) {
  return own_columns(parts, values, 1);
}

Schema own_schema(Schema schema) {
  if (!schema.encoder) return schema;
  std::vector<EncoderSpan> parts = std::exchange(schema.encoder->parts, {});
  drop_suffixes(schema.encoder->name);
  for (std::string& location : schema.encoder->locations) drop_suffixes(location);
  if (schema.prototypes.cols() == schema.width) take_own_prototypes(parts, schema);
  schema.width = own_width(parts, schema.width);
  for (EncoderSpan& part : parts) part = {part.own};
  schema.blocks = blocks_of(parts);
  return schema;
}

Dataset own_features(const Schema& schema, const Rows& rows) {
  check_shape(schema, rows);
  const std::vector<EncoderSpan> parts = schema.encoder.value_or(EncoderIdentity{}).parts;
  Dataset own{own_schema(schema), rows};
  for (Matrix<float>* const values : {&own.rows.values, &own.rows.augmented.values})
    *values = values->cols() == schema.width ? own_values(parts, *values) : Matrix<float>();
  own.rows.fingerprints = own.rows.augmented.fingerprints = {};
  return own;
}

}  // namespace coverset
