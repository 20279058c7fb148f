#include "feature_body.h"

#include <fmt/format.h>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "coverset/limits.h"
#include "coverset/spelling.h"
#include "refusal.h"
#include "request_rows.h"

namespace coverset::serve {

class BodyReader {
 public:
  using Text = boost::json::string_view;
  using Code = boost::system::error_code;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_string_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::string_view shape =
      R"(Send JSON such as {"features": [[0.1, 0.2, ...]]}, an .npy array, or images as multipart files named `image`)";

  explicit BodyReader(const Summary& summary) : rows_(summary) {}

  std::size_t value_bytes() const { return values_.size() * sizeof(float); }

  Dataset finish() {
    if (count_ == 0) throw Refusal(400, "the request has no rows. " + std::string(shape));
    auto values = Matrix<float>::uninitialised(count_, width_);
    std::ranges::copy(std::exchange(values_, {}), values.data());
    return rows_.finish(std::move(values));
  }

  bool on_object_begin(Code&) { return depth_++ == 0 || refuse("an object"); }

  bool on_key(Text end, std::size_t, Code&) {
    const std::string& name = key_ = whole(end);
    texts_ = rows_.names(name);
    const bool is_values = rows_.is_values_key(name);
    if (!is_values && texts_ == nullptr) {
      std::vector<std::string> known{"features", std::string(rows_.values_key())};
      known.insert(known.end(), RequestRows::name_keys.begin(), RequestRows::name_keys.end());
      throw Refusal(
          400, fmt::format("the request has the key {:?}, and may have only `{}`, `ids`, "
                           "`groups` and `sources`.{}",
                           name.substr(0, 100), known[1], suggestion(name.substr(0, 100), known)));
    }
    if (is_values ? count_ > 0 : !texts_->empty())
      throw Refusal(400, fmt::format("the request has `{}` twice", name));
    return true;
  }

  bool on_array_begin(Code&) {
    if (depth_ == 0 || depth_ == (texts_ ? 2 : 3)) return refuse("a list");
    if (++depth_ == 3) RequestRows::check_count(count_ + 1);
    return true;
  }

  bool on_array_end(std::size_t, Code&) {
    if (depth_-- != 3) return true;
    const std::size_t own = values_.size() - count_ * width_;
    if (count_ == 0) width_ = own;
    if (own == 0 || own != width_)
      throw Refusal(
          400, fmt::format("the request, row {} (counting from 0): it has {} numbers{}", count_,
                           own, count_ == 0 ? "" : fmt::format(", and row 0 has {}", width_)));
    rows_.check_width(width_);
    ++count_;
    return true;
  }

  bool on_double(double, Text end, Code&) { return on_number(end); }
  bool on_int64(std::int64_t, Text end, Code&) { return on_number(end); }
  bool on_uint64(std::uint64_t, Text end, Code&) { return on_number(end); }
  bool on_string(Text end, std::size_t, Code&) {
    return texts_ ? add_text(whole(end)) : refuse("text");
  }
  bool on_null(Code&) { return texts_ ? add_text("") : refuse("null"); }
  bool on_bool(bool, Code&) { return refuse("true or false"); }
  bool on_key_part(Text part, std::size_t size, Code& code) {
    return on_string_part(part, size, code);
  }
  bool on_string_part(Text part, std::size_t, Code&) {
    parts_ += part;
    if (parts_.size() <= limits::text_length) return true;
    throw Refusal(400,
                  fmt::format("a name or number in the request passes the limit of {} characters",
                              limits::text_length));
  }
  bool on_number_part(Text part, Code& code) { return on_string_part(part, 0, code); }

  bool on_document_begin(Code&) { return true; }
  bool on_document_end(Code&) { return true; }
  bool on_object_end(std::size_t, Code&) { return true; }
  bool on_comment_part(Text, Code&) { return true; }
  bool on_comment(Text, Code&) { return true; }

 private:
  std::string whole(Text end) { return std::exchange(parts_, {}).append(end); }

  [[noreturn]] bool refuse(std::string_view what) const {
    if (key_.empty()) throw Refusal(400, fmt::format("the request is {}. {}", what, shape));
    throw Refusal(
        400, fmt::format("the request's `{}` has {} at row {} (counting from 0). It must be {}",
                         key_, what, texts_ ? texts_->size() : count_,
                         texts_ ? "a list with one name for each row"
                                : "a list of rows, each of which is a list of numbers"));
  }

  bool on_number(Text end) {
    // A name that is written as a number keeps its digits.
    if (texts_) return add_text(whole(end));
    return parts_.empty() ? add_number(end) : add_number(whole(end));
  }

  bool add_number(std::string_view text) {
    if (depth_ != 3) return refuse("a bare number");
    if (values_.size() - count_ * width_ == limits::width)
      throw Refusal(
          413,
          fmt::format("the request, row {} (counting from 0): it passes the limit of {} numbers",
                      count_, limits::width));
    double value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc())
      value = std::strtod(std::string(text).c_str(), nullptr);  // Zero or infinite.
    values_.push_back(static_cast<float>(value));
    return true;
  }

  bool add_text(const std::string& text) {
    if (depth_ != 2 || text.size() > limits::text_length)
      return refuse(depth_ != 2 ? "a bare name" : "too long a name");
    RequestRows::check_count(texts_->size() + 1);
    texts_->push_back(text);
    return true;
  }

  RequestRows rows_;
  int depth_ = 0;
  std::string key_;
  std::string parts_;                          // A name or number may come in several.
  std::vector<std::string>* texts_ = nullptr;  // Null while the key is the values'.
  std::vector<float> values_;
  std::size_t count_ = 0;
  std::size_t width_ = 0;
};

// Boost's parser is many times as fast as nlohmann's.
struct FeatureBody::Parser : boost::json::basic_parser<BodyReader> {
  using basic_parser::basic_parser;
};

FeatureBody::FeatureBody(const Summary& summary, std::size_t least_part) : least_part_(least_part) {
  boost::json::parse_options options;
  options.numbers = boost::json::number_precision::none;  // Its exact way reads them twice.
  parser_ = std::make_unique<Parser>(options, summary);
}

FeatureBody::~FeatureBody() = default;

void FeatureBody::parse(std::string_view bytes, bool more) {
  BodyReader::Code error;
  const std::size_t taken = parser_->done()
                                ? std::min(bytes.find_first_not_of(" \t\r\n"), bytes.size())
                                : parser_->write_some(more, bytes.data(), bytes.size(), error);
  read_ += taken;
  if (!error && taken == bytes.size()) return;
  throw Refusal(400, fmt::format("the request is not valid JSON: it goes wrong at byte {}. {}",
                                 read_ + 1, BodyReader::shape));
}

void FeatureBody::add(std::string_view bytes) {
  // PowerShell and .NET write a byte order mark.
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  while (read_ + held_back_.size() == mark_bytes_ && read_ < mark.size() &&
         bytes.starts_with(mark[read_])) {
    bytes.remove_prefix(1);
    mark_bytes_ = ++read_;
  }
  // Boost doubles a buffer each time that a number comes in two parts, and never shrinks it.
  const std::size_t whole = bytes.find_last_not_of("0123456789+-.eE") + 1;
  if (whole > 0 && held_back_.size() + whole >= least_part_) {
    parse(held_back_ += bytes.substr(0, whole), true);
    held_back_.clear();
    bytes.remove_prefix(whole);
  }
  held_back_ += bytes;
}

std::size_t FeatureBody::memory() const {
  return std::max(read_ + held_back_.size(), parser_->handler().value_bytes());
}

Dataset FeatureBody::finish() {
  parse(held_back_, false);
  return parser_->handler().finish();
}

}  // namespace coverset::serve
