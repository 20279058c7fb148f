#include "array_body.h"

#include <fmt/ranges.h>
#include <boost/algorithm/string/predicate.hpp>

#include "coverset/error.h"
#include "refusal.h"

namespace coverset::serve {

bool ArrayBody::is_meant_by(std::string_view content_type, std::string_view first_bytes) {
  return boost::istarts_with(content_type, "application/x-npy") ||
         (!first_bytes.empty() && UploadedArray::could_start_with(first_bytes.substr(0, 1)));
}

bool ArrayBody::takes(std::string_view key) {
  return rows_.is_values_key(key) || rows_.names(key) != nullptr;
}

void ArrayBody::start(const std::string& key) {
  end_array();
  if (!keys_.emplace(rows_.is_values_key(key) ? rows_.values_key() : key).second)
    throw Refusal(400, fmt::format("the request has `{}` twice", key));
  key_ = key;
  array_.emplace(fmt::format("the request's `{}`", key));
}

void ArrayBody::add(std::string_view bytes) try {
  if (!array_) throw std::logic_error("no array has been started");
  const bool had_shape = array_->shape().has_value();
  array_->append(bytes);
  if (const auto& shape = array_->shape(); shape && !had_shape) check_shape(*shape);
} catch (const InputError& error) {
  throw Refusal(400, error.what());
}

void ArrayBody::check_shape(const std::vector<std::size_t>& shape) const {
  const bool is_values = rows_.is_values_key(key_);
  if (shape.size() != (is_values ? 2 : 1) || std::ranges::count(shape, 0) > 0)
    throw Refusal(400, fmt::format("the request's `{}` has the shape ({}). It must {}", key_,
                                   fmt::join(shape, ", "),
                                   is_values ? "be rows x width, with at least one of each"
                                             : "have one name for each row"));
  RequestRows::check_count(shape[0]);
  if (is_values) rows_.check_width(shape[1]);
}

void ArrayBody::end_array() try {
  if (!array_) return;
  memory_ += array_->memory();
  if (std::vector<std::string>* const names = rows_.names(key_)) {
    *names = array_->texts();
  } else {
    values_ = array_->matrix();
  }
  array_.reset();
} catch (const InputError& error) {
  throw Refusal(400, error.what());
}

Dataset ArrayBody::finish() {
  end_array();
  if (values_.empty())
    throw Refusal(400, fmt::format("the request has no array named `{}`", rows_.values_key()));
  return rows_.finish(std::move(values_));
}

}  // namespace coverset::serve
