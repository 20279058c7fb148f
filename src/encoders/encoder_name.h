#pragma once

#include <string>
#include <string_view>

namespace coverset {

enum class Layers {
  own,     ///< The model's own feature.
  early,   ///< Its inner layers' means.
  inner,   ///< Those two, as one block.
  pooled,  ///< Its own feature, and a block for each way of pooling its inner layers.
};

/// What a user gives for an encoder: a folder, or a hub name with any @revision, and a suffix.
struct EncoderName {
  explicit EncoderName(const std::string& given);

  /// Whether the model is written as owner/model.
  bool is_hub_name() const;
  /// It changes whenever the same name could give other features.
  std::string stamp() const;
  /// As the helpers take it.
  std::string with_revision() const { return revision.empty() ? model : model + '@' + revision; }

  std::string model;
  std::string revision;
  std::string_view suffix;
  Layers layers = Layers::own;
  bool is_int8_export = false;
  bool is_folder = false;
};

/// Whether a revision is a commit's whole hash, and not a branch or tag, which may move.
bool is_commit(std::string_view revision);

inline constexpr std::string_view int8_suffix = ":int8";

}  // namespace coverset
