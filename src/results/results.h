#pragma once

#include "coverset/formats.h"

// A writer for each form of results. `open_results` chooses among them.
namespace coverset {

using Writer = std::unique_ptr<ResultWriter>;

Writer open_csv(const std::filesystem::path& path, const AnswerTable& heading);
Writer open_json(const std::filesystem::path& path, const AnswerTable& heading);
Writer open_geojson(const std::filesystem::path& path, const AnswerTable& heading);
Writer open_arrays(const std::filesystem::path& path, const AnswerTable& heading);

}  // namespace coverset
