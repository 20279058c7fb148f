#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace coverset {

inline constexpr std::string_view digits = "0123456789";

/// Captures the original's name in that of one of Roboflow's copies, NAME_jpg.rf.HASH.jpg.
inline constexpr std::string_view roboflow_original = R"(([^/]+?)\.rf\.[^/]+$)";

/// Before a rule for groups, each makes it search that text alone.
inline constexpr std::string_view in_id = "id:";
inline constexpr std::string_view in_patient_id = "PatientID:";

/// One place in many paths, such as the last folder or the first word of the file's name.
struct NameField {
  std::string pattern;                   ///< A regular expression that captures it.
  std::vector<std::string_view> values;  ///< For each path. Empty for one that has no such place.
};

/// Such as train or val.
bool is_split(std::string_view name);

/// With forward slashes, as patterns see a path.
std::string with_slashes(std::string path);

/// Without its folders, and without an ending such as .png.
std::string_view stem_of_path(std::string_view path);

/// The file's name up to its first digit, which tells one scheme of naming from another.
std::string_view scheme_of(std::string_view path);

/// Each of the paths' folders, from the outermost in. They are counted from the file, so that a
/// pattern still fits when the files move.
std::vector<NameField> folder_fields(std::span<const std::string_view> paths);

/// The ways to cut the files' names up, from the coarsest.
std::vector<std::vector<NameField>> file_name_fields(std::span<const std::string_view> paths);

/// Each number in names of one scheme. The patterns match no name of another scheme, and they match
/// from the start of the path, so that they win over any alternative that follows them.
std::vector<NameField> number_fields(std::span<const std::string_view> paths);

/// The whole of those names, up to any dot.
NameField whole_name_field(std::span<const std::string_view> paths);

/// The folder inside the one that is named as the label or, with none such, the file's own. Empty
/// if the file lies directly in its class's folder, or in none.
std::string_view group_folder(std::string_view path, std::string_view label);

}  // namespace coverset
