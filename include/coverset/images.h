#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/formats.h"

namespace coverset {

inline constexpr std::string_view default_encoder = "google/siglip-base-patch16-224";

/// Called once for each finished image, from any thread.
using Tick = std::function<void()>;

/// A frozen image model, as coverset-export writes it. Cheap to copy, and safe among threads.
class Encoder {
 public:
  /// Opens an exported folder, or a hub name, which is exported to the user's cache on first use.
  explicit Encoder(const std::string& folder_or_hub_name);

  const EncoderIdentity& identity() const;
  std::size_t width() const;

  /// The image's unit feature. Throws InputError, with the cause alone, if it cannot be read.
  std::vector<float> encode(const std::filesystem::path& image) const;

  /// Sets the schema's classes, prototypes and logit scale. Prompts not embedded before need
  /// coverset-export.
  void add_prototypes(const Prompts& prompts, Schema& schema) const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// Decodes every image, and throws an InputError that lists all that cannot be read.
void check_images(const ImageList& images, const Tick& tick = {});

/// The images' features, made as they are read. An unreadable image gets a `problems` entry.
std::unique_ptr<RowSource> encode_images(ImageList images, Encoder encoder, Tick tick = {});

}  // namespace coverset
