#include "images/dicom/grey.h"

#include <dcmtk/dcmdata/dcuid.h>

namespace coverset {
namespace {

/// An enhanced file keeps each `macro` of settings with the frame, or with all frames.
DcmItem& settings_of(DcmItem& data, std::size_t frame, const DcmTagKey& macro) {
  for (DcmItem* const group : {item_of(data, DCM_PerFrameFunctionalGroupsSequence, frame),
                               item_of(data, DCM_SharedFunctionalGroupsSequence)}) {
    if (DcmItem* const item = group ? item_of(*group, macro) : nullptr) return *item;
  }
  return data;
}

/// Their modality step leads back to the beam's intensity, and is not for display.
bool is_angiography_or_fluoroscopy(DcmItem& data) {
  const std::string kind = text_of(data, DCM_SOPClassUID);
  return kind == UID_XRayAngiographicImageStorage ||
         kind == UID_XRayRadiofluoroscopicImageStorage ||
         kind == UID_RETIRED_XRayAngiographicBiPlaneImageStorage;
}

}  // namespace

GreyScale::GreyScale(DcmItem& data, std::size_t frame)
    : inverted_(text_of(data, DCM_PhotometricInterpretation) == "MONOCHROME1" ||
                text_of(data, DCM_PresentationLUTShape) == "INVERSE") {
  const bool is_signed = number_of(data, DCM_PixelRepresentation) != 0;
  if (const auto value = words_of(data, DCM_PixelPaddingValue); !value.empty()) {
    const auto limit = words_of(data, DCM_PixelPaddingRangeLimit);
    padding_ = {value_of(value[0], is_signed),
                value_of(limit.empty() ? value[0] : limit[0], is_signed)};
    std::ranges::sort(padding_);
  }
  if (!is_angiography_or_fluoroscopy(data))
    read_modality(settings_of(data, frame, DCM_PixelValueTransformationSequence), is_signed);

  const int bits = number_of(data, DCM_BitsStored);
  const double lowest = is_signed ? -std::ldexp(1, bits - 1) : 0;
  const auto [least, most] =
      std::minmax({rescaled(lowest), rescaled(lowest + std::ldexp(1, bits) - 1)});
  DcmItem& voi = settings_of(data, frame, DCM_FrameVOILUTSequence);
  window_ = window_in(voi);
  if (!window_) table_ = read_table(voi, DCM_VOILUTSequence, least < 0);
  // Eight bits are shown as they are, like a PNG. Wider ranges are mostly unused.
  if (bits <= 8 && !modality_table_) offer_range(least, most);
}

void GreyScale::read_modality(DcmItem& item, bool is_signed) {
  modality_table_ = read_table(item, DCM_ModalityLUTSequence, is_signed);
  const auto slope = decimal_of(item, DCM_RescaleSlope);
  const auto intercept = decimal_of(item, DCM_RescaleIntercept);
  if (modality_table_ || !slope || !intercept) return;
  constexpr double largest = 1e100;  // So that no later step overflows.
  if (*slope == 0 || std::abs(*slope) > largest || std::abs(*intercept) > largest)
    fail("its RescaleSlope of {} and RescaleIntercept of {} leave no usable pixel values", *slope,
         *intercept);
  slope_ = *slope;
  intercept_ = *intercept;
}

std::optional<GreyScale::Window> GreyScale::window_in(DcmItem& item) {
  const auto centre = decimal_of(item, DCM_WindowCenter);
  const double width = decimal_of(item, DCM_WindowWidth).value_or(0);
  if (!centre || width <= 0) return std::nullopt;
  const std::string function = text_of(item, DCM_VOILUTFunction);
  const std::string key = folded(function);
  if (key == "sigmoid" || key == "linear_exact") return Window{*centre, width, key == "sigmoid"};
  if (!key.empty() && key != "linear") fail("its VOILUTFunction, {:?}, is unknown", function);
  // LINEAR counts whole values, so it has no meaning for a window narrower than one.
  return width < 1 ? Window{*centre, width} : Window{*centre - 0.5, width - 1};
}

void GreyScale::offer_range(double least, double most) {
  if (!window_ && !table_) window_ = {(least + most) / 2, most - least};
}

double GreyScale::brightness(double stored) const {
  if (is_padding(stored)) return 0;
  const double value = rescaled(stored);
  double level = 0;
  if (table_) {
    level = (*table_)(value) / table_->white;
  } else if (window_ && window_->width == 0) {
    level = value > window_->centre ? 1 : 0;
  } else if (window_) {
    const double place = (value - window_->centre) / window_->width;
    level = window_->sigmoid ? 1 / (1 + std::exp(-4 * place)) : std::clamp(place + 0.5, 0.0, 1.0);
  }
  return inverted_ ? 1 - level : level;
}

}  // namespace coverset
