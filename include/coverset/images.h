#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/formats.h"
#include "coverset/options.h"

namespace coverset {

inline constexpr std::string_view default_encoder = "google/siglip-base-patch16-224:pooled";

/// Called once for each finished image, from any thread.
using Tick = std::function<void()>;

/// Is told of each stage of a long run as it starts, and gives the Tick for its steps.
using Stages = std::function<Tick(const std::string& activity, std::size_t steps)>;

/// Which images are cut into tiles. `automatic` takes scanners' formats, and tiled TIFFs that have
/// a pyramid or a microscope's resolution.
enum class Slides { automatic, always, never };
template <>
inline constexpr auto names_of<Slides> =
    std::to_array<std::string_view>({"auto", "always", "never"});

struct ImageOptions {
  /// Of a multi-frame DICOM file: "middle", "all", or a number from 1. Otherwise it is unreadable.
  std::string frame = {};

  Slides slides = Slides::automatic;
  Tiling tiling = {};
  std::optional<double> slide_mpp = {};  ///< In place of the resolution that a slide states.
  double tissue = 0.1;                   ///< The least share of a tile that must be tissue.

  /// For DICOM and 16-bit images. 0 is the latest. A predictor's are in its encoder's identity.
  std::size_t pixel_rules = 0;

  /// Throws OptionError.
  void validate() const;
};

/// Fills the list's `surveys`. Of files that were found in folders, leaves out masks, CT scouts,
/// DICOM reports and the like, and counts them in warnings and in the account.
void skip_non_images(ImageList& images, const ReadOptions& options = {}, const Tick& tick = {});

/// Takes patients and frames from DICOM headers, and finds the tissue on slides. Throws InputError
/// for a slide that cannot be tiled; other unreadable images are left for later.
void survey_images(ImageList& images, const ImageOptions& options = {}, const Tick& tick = {});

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

struct Backbone;
struct Picture;

enum class Device { cpu, cuda };
template <>
inline constexpr auto names_of<Device> = std::to_array<std::string_view>({"cpu", "cuda"});

/// `automatic` is int8, or float16 on a GPU, wherever a model has shown that it stays faithful to
/// float32.
enum class Precision { automatic, float32 };
template <>
inline constexpr auto names_of<Precision> = std::to_array<std::string_view>({"auto", "float32"});

struct EncoderOptions {
  /// Features are averaged over the image and its half turn (2), its quarter turns (4), and their
  /// mirror images (8). That suits only images that have no right way up.
  std::size_t views = 1;
  Device device = Device::cpu;  ///< If it is not there, opening fails. Nothing falls back.
  Precision precision = Precision::automatic;  ///< An exported encoder has its own.

  /// Throws OptionError.
  void validate() const;
};

/// Where to look first for coverset-download and coverset-export. Call it before any encoder opens.
void find_helpers_in(const std::filesystem::path& folder);

/// Frozen image models. Cheap to copy, and safe among threads.
class Encoder {
 public:
  /// Opens a hub name, a model's folder or an exported folder. docs/reference/encoders.md has the
  /// suffixes ":pooled", ":inner", ":early" and ":int8".
  explicit Encoder(const std::string& folder_or_hub_name, const EncoderOptions& options = {});
  /// Joins their features end to end, with all blocks equally long and the whole of unit length.
  explicit Encoder(std::span<const std::string> folders_or_hub_names,
                   const EncoderOptions& options = {});
  /// Of models that are open already.
  Encoder(std::vector<Backbone> towers, std::size_t views);

  const EncoderIdentity& identity() const;
  std::size_t width() const;
  /// See Schema::blocks.
  std::vector<std::size_t> blocks() const;
  std::vector<std::string> warnings() const;
  /// If set, a JPEG may be shrunk while it is decoded, as long as both sides stay this long.
  std::optional<std::size_t> sufficient_side() const;

  /// The image's unit feature, under the latest pixel rules. Throws InputError, with the cause
  /// alone, if it cannot be read.
  std::vector<float> encode(const std::filesystem::path& image,
                            const std::optional<Alteration>& alteration = {}) const;

  /// How many images it encodes at once. That is 1 on a CPU, where each thread takes its own.
  std::size_t batch_size() const;
  using MakePicture = std::function<Picture(std::size_t index)>;
  using KeepFeature = std::function<void(std::size_t index, std::span<const float> feature)>;
  /// Makes and resizes the pictures on every core, ahead of the model. Both functions are called
  /// from any thread. Gives for each image the cause of any InputError, which spares the others.
  std::vector<std::string> encode_each(std::size_t count, const MakePicture& make,
                                       const KeepFeature& keep, const Tick& tick = {}) const;

  /// Sets the schema's classes, prototypes and logit scale. Prompts not embedded before need
  /// coverset-export.
  void add_prototypes(const Prompts& prompts, Schema& schema) const;

 private:
  struct Parts;
  std::shared_ptr<Parts> parts_;
};

/// Decodes every image, and throws an InputError that lists all that cannot be read. Fills the
/// rows' `copy_of`.
void check_images(ImageList& images, const Tick& tick = {});

/// The images' features, made as they are read. An unreadable image gets a `problems` entry.
/// The copies are made by `read_augmented`.
std::unique_ptr<RowSource> encode_images(ImageList images, Encoder encoder, Tick tick = {},
                                         std::vector<CopyPlan> copies = {});

struct Embedded {
  std::size_t rows = 0;
  std::size_t reused = 0;  ///< Rows and copies that did not need the encoder.
  std::size_t width = 0;
  std::size_t copies = 0;
};

/// Checks and encodes the images, and writes an .npz. It reuses what an earlier `output` holds of
/// the same images and encoder, and what an interrupted run left in `output`.partial.
Embedded embed_images(ImageList images, Encoder encoder, const std::filesystem::path& output,
                      std::vector<CopyPlan> copies = {}, const Stages& stages = {});

}  // namespace coverset
