#pragma once

#include "images/dicom/tags.h"

// What DCMTK's codecs lack.
namespace coverset {

/// Lossy, lossless or JPEG-LS.
bool is_jpeg(E_TransferSyntax syntax);
bool is_jpeg_2000(E_TransferSyntax syntax);

/// Where a JPEG or JPEG 2000 stream tells more of its colour space than the tag, mends the tag.
void mend_colour_space(DcmDataset& data);

/// Leaves the frame as the only one, in one fragment and with no padding in its header. DCMTK finds
/// a frame of several fragments only by an offset table, and stops at such padding.
void isolate_jpeg(DcmDataset& data, std::size_t frame);

/// libvips decodes the frame, which then stands as the only one.
void unpack_jpeg_2000(DcmDataset& data, std::size_t frame);

}  // namespace coverset
