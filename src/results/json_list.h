#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>

#include "base/files.h"
#include "results/results.h"

namespace coverset {

using Json = nlohmann::ordered_json;

inline std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Adds what `text_of` gives for a string.
inline void add_quoted(std::string& json, std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, is_plain)) {
    ((json += '"') += text) += '"';
  } else {
    json += text_of(text);
  }
}

inline std::string_view before_item(std::size_t index) { return index == 0 ? "\n" : ",\n"; }

inline constexpr std::string_view list_end = "\n]}\n";

/// An object that ends in a list, with an item on each line.
class JsonList : public ResultWriter {
 public:
  JsonList(std::filesystem::path path, std::string_view start)
      : path_(std::move(path)), spool_(path_) {
    spool_.append(start);
  }

  void commit() final {
    spool_.append(list_end);
    replace_file(path_, Output::results, spool_);
  }

 protected:
  void add(std::string_view item) {
    spool_.append(before_item(items_++));
    spool_.append(item);
  }

  std::filesystem::path path_;

 private:
  Spool spool_;
  std::size_t items_ = 0;
};

}  // namespace coverset
