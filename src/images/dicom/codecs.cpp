#include "images/dicom/codecs.h"
#include "base/fail.h"
#include "images/vips/entries.h"

#include <dcmtk/dcmdata/dcfcache.h>
#include <dcmtk/dcmdata/dcpixel.h>
#include <dcmtk/dcmdata/dcpixseq.h>
#include <dcmtk/dcmdata/dcpxitem.h>

#include <algorithm>

namespace coverset {
namespace {

using namespace std::string_view_literals;

DcmPixelSequence* fragments_of(DcmDataset& data) {
  DcmElement* element = nullptr;
  require(data.findAndGetElement(DCM_PixelData, element));
  auto* const pixels = dynamic_cast<DcmPixelData*>(element);
  DcmPixelSequence* fragments = nullptr;
  require(pixels ? pixels->getEncapsulatedRepresentation(data.getOriginalXfer(), nullptr, fragments)
                 : EC_CorruptedData);
  return fragments;
}

/// By the mark of a JPEG stream, a JPEG 2000 codestream or a JP2 file.
bool starts_frame(DcmPixelItem& fragment, DcmFileCache& open_file) {
  std::string bytes(std::min<Uint32>(fragment.getLength(), 8), '\0');
  require(fragment.getPartialValue(bytes.data(), 0, static_cast<Uint32>(bytes.size()), &open_file));
  return bytes.starts_with("\xFF\xD8") || bytes.starts_with("\xFF\x4F\xFF\x51") ||
         bytes.ends_with("jP  ");
}

/// A frame may span fragments.
std::string frame_stream(DcmDataset& data, std::size_t frame) {
  DcmPixelSequence* const fragments = fragments_of(data);
  Sint32 frames = 1;
  data.findAndGetSint32(DCM_NumberOfFrames, frames);
  const bool one_each = std::cmp_equal(fragments->card() - 1, frames);
  DcmFileCache open_file;
  std::string stream;
  std::size_t started = 0;
  DcmObject* const offset_table = fragments->nextInContainer(nullptr);
  for (DcmObject* next = fragments->nextInContainer(offset_table); next != nullptr;
       next = fragments->nextInContainer(next)) {
    auto& fragment = dynamic_cast<DcmPixelItem&>(*next);
    if (one_each || starts_frame(fragment, open_file)) ++started;
    if (started != frame + 1) continue;
    Uint8* content = nullptr;
    require(fragment.getUint8Array(content));
    if (content != nullptr)
      stream.append(reinterpret_cast<const char*>(content), fragment.getLength());
  }
  // With a start lost, a later frame would be taken for this one.
  if (frames > 1 && std::cmp_not_equal(started, frames))
    fail("its pixels hold {} frames, and its tags give {}", started, frames);
  return stream;
}

/// The segments of a JPEG stream after its first mark, without any padding between them. The last
/// runs from the first scan to the end.
std::vector<std::string_view> jpeg_segments(std::string_view stream) {
  constexpr int start_of_scan = 0xDA;
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(stream[at]); };
  std::vector<std::string_view> segments;
  for (std::size_t at = 2; at + 4 <= stream.size();) {
    const int marker = byte(at + 1);
    if (byte(at) != 0xFF || marker == 0xFF || marker < 0xC0) {
      ++at;
      continue;
    }
    const std::size_t length = std::max(byte(at + 2) << 8 | byte(at + 3), 2);
    segments.push_back(stream.substr(at, marker == start_of_scan ? stream.size() : 2 + length));
    at += segments.back().size();
  }
  return segments;
}

/// Enough of the first frame to hold its headers.
std::string stream_start(DcmDataset& data) {
  DcmPixelItem* item = nullptr;
  require(fragments_of(data)->getItem(item, 1));
  std::string bytes(std::min<Uint32>(item->getLength(), 1 << 20), '\0');
  require(item->getPartialValue(bytes.data(), 0, static_cast<Uint32>(bytes.size())));
  return bytes;
}

/// As pydicom has it: components named R, G and B are those, and otherwise JFIF is YCbCr.
std::optional<std::string> jpeg_colour_space(std::string_view stream) {
  std::optional<std::string> colours;
  for (const std::string_view segment : jpeg_segments(stream)) {
    const int marker = static_cast<std::uint8_t>(segment[1]);
    const std::string_view body = segment.substr(4);
    if (marker == 0xE0 && body.starts_with("JFIF")) colours = "YBR_FULL";
    if (marker >= 0xC0 && marker <= 0xC3 && body.size() >= 15) {
      const std::string names{body[6], body[9], body[12]};
      if (names == "RGB" || names == "rgb") return "RGB";
    }
  }
  return colours;
}

/// libvips turns YCbCr to RGB if a JP2 header declares it, or if the chroma is subsampled.
bool comes_out_as_rgb(std::string_view stream) {
  const std::size_t start = stream.find("\xFF\x4F\xFF\x51");
  constexpr std::size_t second_component_step = 46;
  if (start == std::string_view::npos || start + second_component_step >= stream.size())
    return false;
  return stream[start + second_component_step] != 1 ||
         stream.substr(0, start).find("colr\1\0\0\0\0\0\x12"sv) != std::string_view::npos;
}

}  // namespace

bool is_jpeg(E_TransferSyntax syntax) {
  return DcmXfer(syntax).getJPEGProcess8Bit() != 0 || syntax == EXS_JPEGLSLossless ||
         syntax == EXS_JPEGLSLossy;
}

bool is_jpeg_2000(E_TransferSyntax syntax) {
  const std::string_view uid = DcmXfer(syntax).getXferID();
  return std::ranges::any_of(std::array{"90", "91", "201", "202", "203"}, [&](const char* last) {
    return uid == std::string("1.2.840.10008.1.2.4.") + last;
  });
}

void mend_colour_space(DcmDataset& data) {
  if (number_of(data, DCM_SamplesPerPixel) != 3) return;
  const E_TransferSyntax syntax = data.getOriginalXfer();
  std::string colours = text_of(data, DCM_PhotometricInterpretation);
  if (DcmXfer(syntax).getJPEGProcess8Bit() != 0) {
    colours = jpeg_colour_space(stream_start(data)).value_or(colours);
  } else if (is_jpeg_2000(syntax) && colours.starts_with("YBR_FULL")) {
    colours = comes_out_as_rgb(stream_start(data)) ? "RGB" : "YBR_FULL";
  } else if (DcmXfer(syntax).usesEncapsulatedFormat() && colours == "YBR_FULL_422") {
    colours = "YBR_FULL";  // A decoder gives every sample.
  }
  data.putAndInsertString(DCM_PhotometricInterpretation, colours.c_str());
}

void isolate_jpeg(DcmDataset& data, std::size_t frame) {
  const std::string padded = frame_stream(data, frame);
  std::string stream = padded.substr(0, 2);
  for (const std::string_view segment : jpeg_segments(padded)) stream += segment;
  stream.resize(stream.size() + stream.size() % 2);
  DcmPixelSequence* const fragments = fragments_of(data);
  require(fragments->clear());
  require(fragments->insert(new DcmPixelItem(DCM_PixelItemTag)));  // An empty offset table.
  DcmOffsetList offsets;
  require(fragments->storeCompressedFrame(offsets, reinterpret_cast<Uint8*>(stream.data()),
                                          static_cast<Uint32>(stream.size()), 0));
  data.findAndDeleteElement(DCM_NumberOfFrames);
}

void unpack_jpeg_2000(DcmDataset& data, std::size_t frame) {
  const auto count = [&](const DcmTagKey& tag) -> std::size_t { return number_of(data, tag); };
  const std::size_t bits = count(DCM_BitsAllocated);
  const std::vector<std::byte> bytes = load<VipsEntries>().read_jpeg_2000(
      frame_stream(data, frame), {count(DCM_Columns), count(DCM_Rows)}, count(DCM_SamplesPerPixel),
      bits);
  data.findAndDeleteElement(DCM_PixelData);
  require(bits > 8
              ? data.putAndInsertUint16Array(
                    DCM_PixelData, reinterpret_cast<const Uint16*>(bytes.data()), bytes.size() / 2)
              : data.putAndInsertUint8Array(
                    DCM_PixelData, reinterpret_cast<const Uint8*>(bytes.data()), bytes.size()));
  const std::string colours = text_of(data, DCM_PhotometricInterpretation);
  if (colours == "YBR_RCT" || colours == "YBR_ICT")
    data.putAndInsertString(DCM_PhotometricInterpretation, "RGB");
  data.putAndInsertUint16(DCM_PlanarConfiguration, 0);
  data.findAndDeleteElement(DCM_NumberOfFrames);
  data.updateOriginalXfer();
}

}  // namespace coverset
