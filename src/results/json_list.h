#pragma once

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "results/results.h"

namespace coverset {

using Json = nlohmann::ordered_json;

inline std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

inline std::string list_item(std::size_t index, const Json& item) {
  return (index == 0 ? "\n" : ",\n") + text_of(item);
}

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
  void add(const Json& item) { spool_.append(list_item(items_++, item)); }

  std::filesystem::path path_;

 private:
  Spool spool_;
  std::size_t items_ = 0;
};

}  // namespace coverset
