#include "encoders/vit/settings.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "coverset/limits.h"
#include "encoders/vit/bytes.h"
#include "encoders/vit/not_native.h"

namespace coverset::vit {
namespace {

/// Copying and printing JSON recurse, so a deeper file could overflow the stack.
constexpr int deepest_nesting = 32;

Json read_object(const std::filesystem::path& file) {
  const Bytes bytes = map_file(file);
  return parse_object({bytes.at<char>(), bytes.view.size()}, file);
}

}  // namespace

Json parse_object(std::string_view text, const std::filesystem::path& file) {
  const auto is_shallow = [&](int depth, Json::parse_event_t, Json&) {
    if (depth > deepest_nesting) fail("{}: its JSON is nested too deeply", file.string());
    return true;
  };
  Json parsed = Json::parse(text, is_shallow, false);
  if (!parsed.is_object()) fail("{}: its JSON is damaged", file.string());
  return parsed;
}

Settings::Settings(const std::filesystem::path& file)
    : Settings(file, read_object(file), Json::object()) {}

Settings::Settings(std::filesystem::path file, const Json& given, const Json& defaults)
    : file_(std::move(file)), values_(defaults) {
  for (const auto& [key, value] : given.items()) {
    if (value.is_null() || value == values_[key]) continue;
    values_[key] = value;
    unread_.insert(key);
  }
}

const Json& Settings::any(const std::string& key) {
  static const Json absent;
  unread_.erase(key);
  return values_.contains(key) ? values_[key] : absent;
}

Json Settings::part(const std::string& key) {
  if (any(key).is_null()) return Json::object();
  if (!any(key).is_object()) invalid(key, "an object");
  return any(key);
}

std::string Settings::text(const std::string& key) {
  if (any(key).is_null()) return {};
  if (!any(key).is_string()) invalid(key, "text");
  return any(key);
}

bool Settings::flag(const std::string& key) {
  if (!any(key).is_null() && !any(key).is_boolean()) invalid(key, "true or false");
  return any(key) == true;
}

double Settings::number(const std::string& key) {
  if (!any(key).is_number() || any(key) <= 0 || any(key) > limits::width)
    invalid(key, fmt::format("a number above 0, up to {}", limits::width));
  return any(key);
}

std::size_t Settings::as_count(const Json& value, const std::string& key, std::size_t least) const {
  if (!value.is_number_integer() || value < least || value > limits::width)
    invalid(key, fmt::format("a whole number from {} to {}", least, limits::width));
  return value;
}

std::size_t Settings::count(const std::string& key, std::size_t least) {
  return as_count(any(key), key, least);
}

Size Settings::sides(const std::string& key) {
  const Json& value = any(key);
  const auto size = [&](const Json& width, const Json& height) {
    return Size{as_count(width, key, 1), as_count(height, key, 1)};
  };
  if (value.is_array() && value.size() == 2) return size(value[1], value[0]);
  if (!value.is_object()) return size(value, value);
  if (value.size() != 2 || !value.contains("width") || !value.contains("height")) unsupported(key);
  return size(value["width"], value["height"]);
}

std::array<double, 3> Settings::channels(const std::string& key) {
  const Json& value = any(key);
  if (value.is_number()) return {value, value, value};
  if (!value.is_array() || !std::ranges::all_of(value, &Json::is_number)) invalid(key, "numbers");
  if (value.size() != 3) unsupported(key);
  return value;
}

void Settings::check_none_ignored(const Json& inert) const {
  for (const std::string& key : unread_) {
    if (std::find(inert.begin(), inert.end(), key) == inert.end()) unsupported(key);
  }
}

void Settings::unsupported(const std::string& key) const {
  fail<NotNative>("{}: coverset's built-in encoder does not implement {} = {:.80}", file_.string(),
                  key, values_.value(key, Json()).dump());
}

void Settings::invalid(const std::string& key, std::string_view rule) const {
  fail("{}: {} must be {}", file_.string(), key, rule);
}

}  // namespace coverset::vit
