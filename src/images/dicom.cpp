#include "images/dicom.h"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmimage/diregist.h>  // Registers colour images.
#include <dcmtk/dcmimgle/dcmimage.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>

#include <algorithm>

#include "coverset/limits.h"
#include "images/vips.h"

namespace coverset {
namespace {

void start_dcmtk() {
  static std::once_flag started;
  std::call_once(started, [] {
    OFLog::configure(OFLogger::OFF_LOG_LEVEL);  // Its messages can quote a patient's tags.
    if (!dcmDataDict.isDictionaryLoaded())
      fail<Error>("DCMTK cannot find its dictionary. Set DCMDICTPATH to its dicom.dic");
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
    DcmRLEDecoderRegistration::registerCodecs();
  });
}

void require(const OFCondition& status) {
  if (status.bad()) fail("it cannot be read as DICOM ({})", status.text());
}

/// 0 if it is absent.
int number_of(DcmItem& data, const DcmTagKey& tag) {
  Uint16 value = 0;
  data.findAndGetUint16(tag, value);
  return value;
}

std::string text_of(DcmItem& data, const DcmTagKey& tag) {
  OFString value;
  data.findAndGetOFStringArray(tag, value);
  return std::string(trimmed({value.c_str(), value.size()}));
}

bool is_jpeg_2000(E_TransferSyntax syntax) {
  const std::string_view uid = DcmXfer(syntax).getXferID();
  return std::ranges::any_of(std::array{"90", "91", "201", "202", "203"}, [&](const char* last) {
    return uid == std::string("1.2.840.10008.1.2.4.") + last;
  });
}

/// A frame may span fragments. It starts with a codestream's or a JP2 file's mark.
std::string jpeg_2000_stream(DcmDataset& data, std::size_t frame) {
  DcmElement* element = nullptr;
  require(data.findAndGetElement(DCM_PixelData, element));
  auto* const pixels = dynamic_cast<DcmPixelData*>(element);
  DcmPixelSequence* fragments = nullptr;
  require(pixels ? pixels->getEncapsulatedRepresentation(data.getOriginalXfer(), nullptr, fragments)
                 : EC_CorruptedData);
  std::string stream;
  std::size_t started = 0;
  for (unsigned long i = 1; i < fragments->card() && started <= frame + 1; ++i) {
    DcmPixelItem* item = nullptr;
    require(fragments->getItem(item, i));
    std::string bytes(std::min<Uint32>(item->getLength(), 8), '\0');
    require(item->getPartialValue(bytes.data(), 0, static_cast<Uint32>(bytes.size())));
    if (bytes.starts_with("\xFF\x4F\xFF\x51") || bytes.ends_with("jP  ")) ++started;
    if (started != frame + 1) continue;
    Uint8* content = nullptr;
    require(item->getUint8Array(content));
    if (content != nullptr)
      stream.append(reinterpret_cast<const char*>(content), item->getLength());
  }
  return stream;
}

/// DCMTK has no JPEG 2000, so libvips decodes the frame, which then stands as the only one.
void unpack_jpeg_2000(DcmDataset& data, std::size_t frame) {
  std::string stream = jpeg_2000_stream(data, frame);
  const bool wide = number_of(data, DCM_BitsAllocated) > 8;
  with_vips([&] {
    const std::unique_ptr<VipsBlob, void (*)(VipsBlob*)> blob(
        vips_blob_new(nullptr, stream.data(), stream.size()),
        [](VipsBlob* x) { vips_area_unref(VIPS_AREA(x)); });
    VImage image =
        VImage::jp2kload_buffer(blob.get(), VImage::option()->set("fail_on", VIPS_FAIL_ON_ERROR));
    if (image.width() != number_of(data, DCM_Columns) ||
        image.height() != number_of(data, DCM_Rows) ||
        image.bands() != number_of(data, DCM_SamplesPerPixel) ||
        number_of(data, DCM_BitsAllocated) > 16) {
      fail("its JPEG 2000 frame does not have the shape that its tags give");
    }
    // libvips moves the bits to the top of their bytes.
    const auto room = 8 * static_cast<int>(vips_format_sizeof(image.format()));
    image = (image.cast(VIPS_FORMAT_INT) >> (room - image.get_int(VIPS_META_BITS_PER_SAMPLE)) &
             (wide ? 0xFFFF : 0xFF))
                .cast(wide ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR)
                .copy_memory();
    const auto samples = static_cast<unsigned long>(image.width()) * image.height() * image.bands();
    data.findAndDeleteElement(DCM_PixelData);
    require(wide ? data.putAndInsertUint16Array(DCM_PixelData,
                                                static_cast<const Uint16*>(image.data()), samples)
                 : data.putAndInsertUint8Array(DCM_PixelData,
                                               static_cast<const Uint8*>(image.data()), samples));
  });
  const std::string colours = text_of(data, DCM_PhotometricInterpretation);
  if (colours == "YBR_RCT" || colours == "YBR_ICT")
    data.putAndInsertString(DCM_PhotometricInterpretation, "RGB");
  data.putAndInsertUint16(DCM_PlanarConfiguration, 0);
  data.findAndDeleteElement(DCM_NumberOfFrames);
  data.updateOriginalXfer();
}

/// Enhanced CT and MR keep the rescale and the window in groups, where DCMTK does not look.
void lift_frame_settings(DcmDataset& data, std::size_t frame) {
  for (const auto& [sequence, index] :
       {std::pair(DCM_SharedFunctionalGroupsSequence, std::size_t{0}),
        std::pair(DCM_PerFrameFunctionalGroupsSequence, frame)}) {
    DcmItem* group = nullptr;
    if (data.findAndGetSequenceItem(sequence, group, static_cast<long>(index)).bad()) continue;
    for (const DcmTagKey& tag : {DCM_RescaleSlope, DCM_RescaleIntercept, DCM_WindowCenter,
                                 DCM_WindowWidth, DCM_VOILUTFunction}) {
      OFString value;
      if (group->findAndGetOFStringArray(tag, value, OFTrue).good())
        data.putAndInsertOFStringArray(tag, value);
    }
  }
}

void choose_window(DicomImage& image, DcmDataset& data) {
  image.hideAllOverlays();
  if (image.getWindowCount() > 0 && image.setWindow(0) != 0) return;
  if (image.getVoiLutCount() > 0 && image.setVoiLut(0) != 0) return;
  // Eight bits are shown as they are, like a PNG. Wider ranges are mostly unused.
  if (number_of(data, DCM_BitsStored) > 8) image.setMinMaxWindow();
}

}  // namespace

DicomHeader read_dicom_header(const std::filesystem::path& path) {
  start_dcmtk();
  DcmFileFormat file;
  require(file.loadFileUntilTag(path.c_str(), EXS_Unknown, EGL_noChange, DCM_MaxReadLength,
                                ERM_autoDetect, DCM_PixelData));
  DcmDataset& data = *file.getDataset();
  if (number_of(data, DCM_Rows) == 0 || number_of(data, DCM_Columns) == 0)
    fail("it is DICOM, but holds no image");
  check_pixels(number_of(data, DCM_Columns), number_of(data, DCM_Rows));
  Sint32 frames = 1;
  data.findAndGetSint32(DCM_NumberOfFrames, frames);
  if (std::cmp_greater(frames, limits::frames))
    fail("its {} frames pass the limit of {}", frames, limits::frames);
  const std::string patient = text_of(data, DCM_PatientID);
  return {patient.empty() ? text_of(data, DCM_StudyInstanceUID) : patient,
          static_cast<std::size_t>(std::max(frames, 1))};
}

Picture decode_dicom(const std::filesystem::path& path, std::optional<std::size_t> frame) {
  const std::size_t frames = read_dicom_header(path).frames;
  if (!frame && frames > 1) {
    fail("it has {0} frames. Choose with --frame middle, --frame all, or a number from 1 to {0}",
         frames);
  }
  std::size_t wanted = frame.value_or(0);
  if (wanted >= frames)
    fail("it has {} frames, and --frame asks for number {}", frames, wanted + 1);
  DcmFileFormat file;
  require(file.loadFile(path.c_str()));
  DcmDataset& data = *file.getDataset();
  lift_frame_settings(data, wanted);
  E_TransferSyntax syntax = data.getOriginalXfer();
  if (syntax == EXS_BigEndianExplicit && number_of(data, DCM_BitsAllocated) > 16)
    fail("its pixels are big-endian and over 16 bits, which programs write in different orders");
  if (is_jpeg_2000(syntax)) {
    unpack_jpeg_2000(data, std::exchange(wanted, 0));
    syntax = EXS_LittleEndianExplicit;
  }
  DicomImage image(&data, syntax, CIF_UsePartialAccessToPixelData, wanted, 1);
  if (image.getStatus() != EIS_Normal) {
    fail("its pixels ({}) cannot be decoded ({})", DcmXfer(syntax).getXferName(),
         DicomImage::getString(image.getStatus()));
  }
  const bool grey = image.isMonochrome() != 0;
  if (grey) choose_window(image, data);
  const auto* const shown = static_cast<const std::uint8_t*>(image.getOutputData(8));
  if (shown == nullptr) fail("its pixels cannot be decoded");
  Picture picture{{image.getWidth(), image.getHeight()}, {}};
  picture.pixels.resize(3 * picture.size.width * picture.size.height);
  for (std::size_t i = 0; i < picture.pixels.size(); ++i)
    picture.pixels[i] = shown[grey ? i / 3 : i];
  return picture;
}

}  // namespace coverset
