#pragma once

#include <parquet/metadata.h>

#include <map>
#include <string>
#include <vector>

namespace coverset {

/// What Hugging Face's `datasets` says of a Parquet file's column.
struct HubFeature {
  bool is_image = false;
  std::vector<std::string> classes;  ///< Of a ClassLabel, or of a list of them.
};

/// By the column's name. None for a file that another program wrote.
std::map<std::string, HubFeature> hub_features(const parquet::FileMetaData& file,
                                               const std::string& origin);

}  // namespace coverset
