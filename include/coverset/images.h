#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/formats.h"

namespace coverset {

inline constexpr std::string_view default_encoder = "google/siglip-base-patch16-224";

/// Called once for each finished image, from any thread.
using Tick = std::function<void()>;

struct Alteration {
  bool mirrored = false;
  double degrees = 0;
  double zoom = 1;
};

struct CopyPlan {
  std::size_t parent = 0;  ///< An index into the image list.
  Alteration alteration;
};

/// Random copies that bring each class of each source up to `target` images, at up to 8 an image.
/// Throws InputError for a missing label or a repeated id.
std::vector<CopyPlan> plan_copies(const ImageList& images, std::size_t target, std::uint64_t seed);

/// A frozen image model, as coverset-export writes it. Cheap to copy, and safe among threads.
class Encoder {
 public:
  /// Opens an exported folder, or a hub name, which is exported to the user's cache on first use.
  explicit Encoder(const std::string& folder_or_hub_name);

  const EncoderIdentity& identity() const;
  std::size_t width() const;

  /// The image's unit feature. Throws InputError, with the cause alone, if it cannot be read.
  std::vector<float> encode(const std::filesystem::path& image,
                            const std::optional<Alteration>& alteration = {}) const;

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
/// The copies are made by `read_augmented`.
std::unique_ptr<RowSource> encode_images(ImageList images, Encoder encoder, Tick tick = {},
                                         std::vector<CopyPlan> copies = {});

}  // namespace coverset
