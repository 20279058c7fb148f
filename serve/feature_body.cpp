#include "feature_body.h"

#include <fmt/format.h>
#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/src.hpp>

#include <algorithm>

#include "coverset/limits.h"
#include "coverset/options.h"
#include "coverset/spelling.h"
#include "refusal.h"

namespace coverset::serve {
namespace {

/// Takes the values as they are parsed, so that a body costs no more memory than its rows.
class BodyReader {
 public:
  using Text = boost::json::string_view;
  using Code = boost::system::error_code;
  static constexpr std::size_t max_array_size = -1;
  static constexpr std::size_t max_object_size = -1;
  static constexpr std::size_t max_string_size = -1;
  static constexpr std::size_t max_key_size = -1;
  static constexpr std::string_view shape =
      R"(Send JSON such as {"features": [[0.1, 0.2, ...]]}, or images as multipart files named `image`)";

  explicit BodyReader(Content content) : content_(content) {}

  Dataset finish() {
    if (count_ == 0) throw Refusal(400, "the request has no rows. " + std::string(shape));
    for (const auto& [name, column] : columns()) {
      if (!column->empty() && column->size() != count_)
        throw Refusal(400, fmt::format("the request has {} rows and {} `{}`; each row needs one",
                                       count_, column->size(), name));
    }
    rows_.values = Matrix<float>::uninitialised(count_, width_);
    std::ranges::copy(values_, rows_.values.data());
    return {{.origin = "the request", .content = content_, .width = width_}, std::move(rows_)};
  }

  bool on_object_begin(Code&) { return depth_++ == 0 || refuse("an object"); }

  bool on_key(Text end, std::size_t, Code&) {
    const std::string& name = key_ = whole(end);
    texts_ = nullptr;
    std::vector<std::string> known{"features", std::string(name_of(content_))};
    const bool is_values = std::ranges::count(known, name) > 0;
    for (const auto& [own, column] : columns()) {
      known.emplace_back(own);
      if (name == own) texts_ = column;
    }
    if (!is_values && texts_ == nullptr) {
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
    if (++depth_ == 3 && count_ == most_rows) refuse_size();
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
    ++count_;
    return true;
  }

  bool on_double(double value, Text text, Code&) {
    return texts_ ? add_text(text) : add_number(value);
  }
  bool on_int64(std::int64_t value, Text, Code&) { return add_integer(value); }
  bool on_uint64(std::uint64_t value, Text, Code&) { return add_integer(value); }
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
    return true;
  }

  bool on_document_begin(Code&) { return true; }
  bool on_document_end(Code&) { return true; }
  bool on_object_end(std::size_t, Code&) { return true; }
  bool on_number_part(Text, Code&) { return true; }
  bool on_comment_part(Text, Code&) { return true; }
  bool on_comment(Text, Code&) { return true; }

 private:
  std::string whole(Text end) { return std::exchange(parts_, {}).append(end); }

  std::array<std::pair<std::string_view, std::vector<std::string>*>, 3> columns() {
    return {{{"ids", &rows_.ids}, {"groups", &rows_.groups}, {"sources", &rows_.sources}}};
  }

  [[noreturn]] bool refuse(std::string_view what) const {
    if (key_.empty()) throw Refusal(400, fmt::format("the request is {}. {}", what, shape));
    throw Refusal(
        400, fmt::format("the request's `{}` has {} at row {} (counting from 0). It must be {}",
                         key_, what, texts_ ? texts_->size() : count_,
                         texts_ ? "a list with one name for each row"
                                : "a list of rows, each of which is a list of numbers"));
  }

  [[noreturn]] static void refuse_size() {
    throw Refusal(
        413, fmt::format("the request passes the limit of {} rows. Send it in parts", most_rows));
  }

  bool add_integer(auto value) {
    return texts_ ? add_text(std::to_string(value)) : add_number(static_cast<double>(value));
  }

  bool add_number(double value) {
    if (depth_ != 3) return refuse("a bare number");
    values_.push_back(static_cast<float>(value));
    return true;
  }

  bool add_text(const std::string& text) {
    if (depth_ != 2 || text.size() > limits::text_length)
      return refuse(depth_ != 2 ? "a bare name" : "too long a name");
    if (texts_->size() == most_rows) refuse_size();
    texts_->push_back(text);
    return true;
  }

  Content content_;
  int depth_ = 0;
  std::string key_;
  std::string parts_;                          // Text with escapes comes in several.
  std::vector<std::string>* texts_ = nullptr;  // Null while the key is the values'.
  std::vector<float> values_;
  std::size_t count_ = 0;
  std::size_t width_ = 0;
  Rows rows_;
};

}  // namespace

Dataset parse_feature_body(std::string_view body, Content content) {
  // Boost's parser reads numbers many times as fast as nlohmann's.
  boost::json::parse_options options;
  options.numbers = boost::json::number_precision::precise;
  boost::json::basic_parser<BodyReader> parser(options, content);
  BodyReader::Code error;
  const std::size_t bytes = parser.write_some(false, body.data(), body.size(), error);
  if (error || bytes < body.size()) {
    throw Refusal(400, fmt::format("the request is not valid JSON: it goes wrong at byte {}. {}",
                                   bytes + 1, BodyReader::shape));
  }
  return parser.handler().finish();
}

}  // namespace coverset::serve
