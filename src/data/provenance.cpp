// How features were made, and whether two sets of them were made alike.
#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/dataset.h"
#include "data/blocks.h"
#include "data/classes.h"
#include "data/provenance.h"

namespace coverset {
namespace {

std::string how_to_embed(const EncoderIdentity& encoder) {
  std::string options;
  for (const std::string& location : encoder.locations)
    options += fmt::format(" ‹encoder={}›"_marked, location);
  if (encoder.views > 1) options += fmt::format(" ‹views={}›"_marked, encoder.views);
  return fmt::format("Make the right ones with: coverset embed IMAGES{} ‹output=FILE.npz›"_marked,
                     options);
}

}  // namespace

std::string describe(const EncoderIdentity& encoder) {
  return encoder.views == 1 ? encoder.name
                            : fmt::format("{}, with {} views", encoder.name, encoder.views);
}

void check_encoder(const std::string& origin, const std::optional<EncoderIdentity>& encoder,
                   const std::optional<EncoderIdentity>& other, const std::string& whose) {
  if (!encoder || !other) return;
  if (encoder->gives_same_features(*other)) {
    const std::size_t own = encoder->pixel_rules;
    if (own == other->pixel_rules || own == 0 || other->pixel_rules == 0) return;
    fail(
        "{0}: its features were made with ‹pixel_rules={1}›, and those of {2} with "
        "‹pixel_rules={3}›, so DICOM and 16-bit images were converted differently. Embed these "
        "with ‹pixel_rules={3}›, or embed both again",
        origin, own, whose, other->pixel_rules);
  }
  const bool same_weights = encoder->weights == other->weights;
  if (same_weights && encoder->views != other->views) {
    fail(
        "{}: its features were made with ‹views={}›, and those of {} with ‹views={}›. Embed both "
        "with the same ‹views›",
        origin, encoder->views, whose, other->views);
  }
  fail(
      "{}: its features are from another encoder: {} (weights {:.12}), where {} has {} (weights "
      "{:.12}){}. {}",
      origin, describe(*encoder), encoder->weights, whose, describe(*other), other->weights,
      !same_weights                    ? ""
      : encoder->parts != other->parts ? ", with other layers"
                                       : ", with other preprocessing",
      how_to_embed(*other));
}

void check_same_blocks(const Schema& schema, std::span<const std::size_t> blocks,
                       const std::string& whose, const std::optional<EncoderIdentity>& encoder) {
  if (schema.blocks.empty() || std::ranges::equal(schema.blocks, blocks)) return;
  fail("{}: its features have {}, and {} has {}. {}", schema.origin, describe_blocks(schema.blocks),
       whose, describe_blocks(blocks),
       encoder
           ? how_to_embed(*encoder)
           : "Make them in the same way: with the same encoders in the same order for `coverset "
             "embed`, or with the same ‹add_features› or ‹blocks›"_marked);
}

void check_provenance(const Schema& schema, const Provenance& other, const std::string& whose) {
  const auto& [columns, extractor, tiling] = schema.provenance;
  if (!columns.empty() && !other.columns.empty() &&
      !std::ranges::equal(columns, other.columns, {}, column_key, column_key)) {
    fail(
        "{}: its feature columns are {}, and those of {} are {}. ‹feature_columns› picks and "
        "orders them",
        schema.origin, listed(columns), whose, listed(other.columns));
  }
  if (!extractor.empty() && !other.extractor.empty() && extractor != other.extractor) {
    fail("{}: its features are from another encoder, {:?}, than those of {}, {:?}", schema.origin,
         extractor, whose, other.extractor);
  }
  if (tiling && other.tiling && tiling != other.tiling) {
    const auto text = [](const Tiling& cut) {
      return fmt::format("‹mpp={}› ‹tile={}› (about {:.3g}x)"_marked, cut.mpp, cut.pixels,
                         10 / cut.mpp);
    };
    fail(
        "{}: its features were cut at another magnification or tile size: it is tiled with {}, and "
        "{} with {}",
        schema.origin, text(*tiling), whose, text(*other.tiling));
  }
}

}  // namespace coverset
