#include "images/dicom/display.h"

#include <dcmtk/dcmimage/diregist.h>  // Registers colour images.
#include <dcmtk/dcmimgle/dcmimage.h>

#include <limits>
#include <memory>

#include "images/dicom/codecs.h"
#include "images/dicom/damage.h"
#include "images/dicom/grey.h"

namespace coverset {
namespace {

std::unique_ptr<DicomImage> open_frame(DcmDataset& data, std::size_t frame, unsigned long flags) {
  E_TransferSyntax syntax = data.getOriginalXfer();
  if (syntax == EXS_BigEndianExplicit && number_of(data, DCM_BitsAllocated) > 16)
    fail("its pixels are big-endian and over 16 bits, which programs write in different orders");
  if (is_jpeg_2000(syntax)) {
    unpack_jpeg_2000(data, std::exchange(frame, 0));
    syntax = EXS_LittleEndianExplicit;
  } else if (is_jpeg(syntax)) {
    isolate_jpeg(data, std::exchange(frame, 0));
  }
  heard_of_damage();  // That was of an earlier file.
  auto image = std::make_unique<DicomImage>(&data, syntax, flags | CIF_UsePartialAccessToPixelData,
                                            frame, 1);
  if (image->getStatus() != EIS_Normal) {
    fail("its pixels ({}) cannot be decoded ({})", DcmXfer(syntax).getXferName(),
         DicomImage::getString(image->getStatus()));
  }
  if (heard_of_damage())
    fail("its pixels ({}) are truncated or damaged", DcmXfer(syntax).getXferName());
  return image;
}

Picture black_picture(const DicomImage& image) {
  const Size size{image.getWidth(), image.getHeight()};
  return {size, std::vector<std::uint8_t>(3 * size.width * size.height)};
}

std::uint8_t byte_of(double level) {
  return static_cast<std::uint8_t>(std::lrint(std::clamp(level, 0.0, 255.0)));
}

Picture output_of(DicomImage& image) {
  const auto* const shown = static_cast<const std::uint8_t*>(image.getOutputData(8));
  if (shown == nullptr) fail("its pixels cannot be decoded");
  const bool grey = image.isMonochrome() != 0;
  Picture picture = black_picture(image);
  for (std::size_t i = 0; i < picture.pixels.size(); ++i)
    picture.pixels[i] = shown[grey ? i / 3 : i];
  return picture;
}

/// Calls `visit` with the index and the stored value of each pixel of a one-sample image.
template <class Visit>
void for_each_value(const DicomImage& image, const Visit& visit) {
  const DiPixel* const pixels = image.getInterData();
  const std::size_t count = image.getWidth() * image.getHeight();
  if (pixels == nullptr || pixels->getData() == nullptr || pixels->getCount() < count)
    fail("its pixels cannot be decoded");
  const auto walk = [&]<class Value>(Value /*type*/) {
    const auto* const values = static_cast<const Value*>(pixels->getData());
    for (std::size_t i = 0; i < count; ++i) visit(i, static_cast<double>(values[i]));
  };
  switch (pixels->getRepresentation()) {
    case EPR_Uint8:
      return walk(Uint8{});
    case EPR_Sint8:
      return walk(Sint8{});
    case EPR_Uint16:
      return walk(Uint16{});
    case EPR_Sint16:
      return walk(Sint16{});
    case EPR_Uint32:
      return walk(Uint32{});
    case EPR_Sint32:
      return walk(Sint32{});
  }
}

struct Range {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  bool varies() const { return least < most; }
};

void refuse_blank(const Range& values, const Range& levels) {
  if (!values.varies() || levels.varies()) return;
  fail(
      "its window or lookup table shows all of its values, {:g} to {:g}, as one grey. Correct the "
      "file's window, or leave the file out",
      values.least, values.most);
}

Picture show_grey(DcmDataset& data, std::size_t frame) {
  GreyScale scale(data, frame);
  const auto image = open_frame(data, frame, CIF_IgnoreModalityTransformation);
  Range values;
  for_each_value(*image, [&](std::size_t /*i*/, double stored) {
    if (!scale.is_padding(stored)) values.include(scale.rescaled(stored));
  });
  scale.offer_range(values.least, values.most);
  Picture picture = black_picture(*image);
  Range levels;
  for_each_value(*image, [&](std::size_t i, double stored) {
    const std::uint8_t level = byte_of(255 * scale.brightness(stored));
    std::fill_n(&picture.pixels[3 * i], 3, level);
    if (!scale.is_padding(stored)) levels.include(level);
  });
  refuse_blank(values, levels);
  return picture;
}

Picture show_palette(DcmDataset& data, std::size_t frame) {
  const auto palette = read_palette(data);
  // DCMTK has no segmented palettes, so it only gives the indices.
  data.putAndInsertString(DCM_PhotometricInterpretation, "MONOCHROME2");
  const auto image = open_frame(data, frame, CIF_IgnoreModalityTransformation);
  Picture picture = black_picture(*image);
  for_each_value(*image, [&](std::size_t i, double index) {
    for (std::size_t c = 0; c < 3; ++c)
      picture.pixels[3 * i + c] = byte_of(255 * palette[c](index) / palette[c].white);
  });
  return picture;
}

Picture show_colour(DcmDataset& data, std::size_t frame) {
  mend_colour_space(data);
  // DCMTK's own conversion cuts off fractions, and errs by over two levels.
  const auto image = open_frame(data, frame, CIF_KeepYCbCrColorModel);
  Picture picture = output_of(*image);
  const EP_Interpretation colours = image->getPhotometricInterpretation();
  if (colours != EPI_YBR_Full && colours != EPI_YBR_Full_422) return picture;
  for (std::size_t i = 0; i < picture.pixels.size(); i += 3) {
    std::uint8_t* const pixel = &picture.pixels[i];
    const double luma = pixel[0];
    const double blue = luma + 1.772 * (pixel[1] - 128);
    const double red = luma + 1.402 * (pixel[2] - 128);
    pixel[0] = byte_of(red);
    pixel[1] = byte_of((luma - 0.299 * red - 0.114 * blue) / 0.587);
    pixel[2] = byte_of(blue);
  }
  return picture;
}

/// Enhanced CT and MR keep the rescale and the window in groups, where DCMTK does not look.
void lift_frame_settings(DcmDataset& data, std::size_t frame) {
  for (DcmItem* const group : {item_of(data, DCM_SharedFunctionalGroupsSequence),
                               item_of(data, DCM_PerFrameFunctionalGroupsSequence, frame)}) {
    for (const DcmTagKey& tag : {DCM_RescaleSlope, DCM_RescaleIntercept, DCM_WindowCenter,
                                 DCM_WindowWidth, DCM_VOILUTFunction}) {
      OFString value;
      if (group && group->findAndGetOFStringArray(tag, value, OFTrue).good())
        data.putAndInsertOFStringArray(tag, value);
    }
  }
}

/// After some fractional rescales, DCMTK's table of grey levels is an entry short, and it would
/// show whatever lies beyond. It makes the table only for three times as many pixels.
void check_within_dcmtk_table(const DicomImage& image, double highest) {
  Range possible;
  image.getMinMaxValues(possible.least, possible.most, 1);
  const double entries = std::floor(possible.most - possible.least + 1);
  if (static_cast<double>(image.getWidth() * image.getHeight()) > 3 * entries &&
      std::trunc(highest) - std::trunc(possible.least) >= entries) {
    fail(
        "pixel rules 1 cannot convert it, since its rescale is fractional. Fit again with "
        "‹pixel_rules=2›");
  }
}

}  // namespace

Picture show_frame(DcmDataset& data, std::size_t frame) {
  const std::string colours = text_of(data, DCM_PhotometricInterpretation);
  if (colours.starts_with("MONOCHROME")) return show_grey(data, frame);
  return colours == "PALETTE COLOR" ? show_palette(data, frame) : show_colour(data, frame);
}

Picture show_frame_by_first_rules(DcmDataset& data, std::size_t frame) {
  lift_frame_settings(data, frame);
  const auto image = open_frame(data, frame, 0);
  if (image->isMonochrome() == 0) return output_of(*image);
  image->hideAllOverlays();
  const bool told = (image->getWindowCount() > 0 && image->setWindow(0) != 0) ||
                    (image->getVoiLutCount() > 0 && image->setVoiLut(0) != 0);
  if (!told && number_of(data, DCM_BitsStored) > 8) image->setMinMaxWindow();
  Range values;
  image->getMinMaxValues(values.least, values.most);
  check_within_dcmtk_table(*image, values.most);
  Picture picture = output_of(*image);
  const auto [darkest, brightest] = std::ranges::minmax(picture.pixels);
  refuse_blank(values, {static_cast<double>(darkest), static_cast<double>(brightest)});
  return picture;
}

}  // namespace coverset
