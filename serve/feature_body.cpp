#include "feature_body.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "coverset/limits.h"
#include "coverset/options.h"
#include "coverset/spelling.h"
#include "refusal.h"

namespace coverset::serve {
namespace {

/// Takes the values as they are parsed, so that a body costs no more memory than its rows.
class BodyReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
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

  bool start_object(std::size_t) override { return depth_++ == 0 || refuse("an object"); }
  bool end_object() override { return true; }

  bool key(std::string& name) override {
    key_ = name;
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

  bool start_array(std::size_t) override {
    if (depth_ == 0 || depth_ == (texts_ ? 2 : 3)) return refuse("a list");
    if (++depth_ == 3 && count_ == most_rows) refuse_size();
    return true;
  }

  bool end_array() override {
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

  bool number_float(double value, const std::string& text) override {
    return texts_ ? add_text(text) : add_number(value);
  }
  bool number_integer(std::int64_t value) override { return add_integer(value); }
  bool number_unsigned(std::uint64_t value) override { return add_integer(value); }
  bool string(std::string& text) override { return texts_ ? add_text(text) : refuse("text"); }
  bool null() override { return texts_ ? add_text("") : refuse("null"); }
  bool boolean(bool) override { return refuse("true or false"); }
  bool binary(binary_t&) override { return refuse("bytes"); }

  bool parse_error(std::size_t byte, const std::string&,
                   const nlohmann::json::exception&) override {
    throw Refusal(400, fmt::format("the request is not valid JSON: it goes wrong at byte {}. {}",
                                   byte, shape));
  }

 private:
  static constexpr std::string_view shape =
      R"(Send JSON such as {"features": [[0.1, 0.2, ...]]}, or images as multipart files named `image`)";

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
  std::vector<std::string>* texts_ = nullptr;  // Null while the key is the values'.
  std::vector<float> values_;
  std::size_t count_ = 0;
  std::size_t width_ = 0;
  Rows rows_;
};

}  // namespace

Dataset parse_feature_body(std::string_view body, Content content) {
  BodyReader reader(content);
  nlohmann::json::sax_parse(body, &reader);
  return reader.finish();
}

}  // namespace coverset::serve
