#include "images/dicom/dicom.h"

#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/dcmdata/dcfilefo.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcrledrg.h>
#include <dcmtk/dcmdata/dcspchrs.h>
#include <dcmtk/dcmdata/dcuid.h>
#include <dcmtk/dcmjpeg/djdecode.h>
#include <dcmtk/dcmjpls/djdecode.h>

#include <algorithm>
#include <mutex>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "images/dicom/damage.h"
#include "images/dicom/display.h"

namespace coverset {
namespace {

void start_dcmtk() {
  static std::once_flag started;
  std::call_once(started, [] {
    listen_for_damage();
    if (!dcmDataDict.isDictionaryLoaded())
      fail<Error>(
          "DICOM files cannot be read, since the DICOM library (DCMTK) cannot find its dictionary. "
          "Set DCMDICTPATH to its dicom.dic");
    DJDecoderRegistration::registerCodecs();
    DJLSDecoderRegistration::registerCodecs();
    DcmRLEDecoderRegistration::registerCodecs();
  });
}

DcmDataset& load_tags(DcmFileFormat& file, const std::filesystem::path& path) {
  start_dcmtk();
  require(file.loadFileUntilTag(path.c_str(), EXS_Unknown, EGL_noChange, DCM_MaxReadLength,
                                ERM_autoDetect, DCM_PixelData));
  return *file.getDataset();
}

/// Throws unless it holds an image within the limits.
std::size_t count_frames(DcmDataset& data) {
  if (number_of(data, DCM_Rows) == 0 || number_of(data, DCM_Columns) == 0)
    fail("it is DICOM, but holds no image");
  check_pixels(number_of(data, DCM_Columns), number_of(data, DCM_Rows));
  Sint32 frames = 1;
  data.findAndGetSint32(DCM_NumberOfFrames, frames);
  if (std::cmp_greater(frames, limits::frames))
    fail("its {} frames exceed the limit of {}", frames, limits::frames);
  return static_cast<std::size_t>(std::max(frames, 1));
}

/// Text that is not in the file's character set keeps its bytes, with escapes if they need them.
bool to_utf8(DcmDataset& data, std::string& text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return true;
  DcmSpecificCharacterSet characters;
  OFString converted;
  if (characters.selectCharacterSet(data).good() &&
      characters.convertString(text.data(), text.size(), converted).good()) {
    text = trimmed({converted.c_str(), converted.size()});
    return true;
  }
  if (!is_printable(text)) text = fmt::format("{:?}", text);
  return false;
}

/// In other modalities, such as OCT, a localizer is a whole photograph.
bool is_scout(DcmDataset& data) {
  const std::string modality = text_of(data, DCM_Modality);
  return (modality.empty() || modality == "CT" || modality == "MR") &&
         folded(text_of(data, DCM_ImageType)).find("localizer") != std::string::npos;
}

Survey::Kind kind_of(DcmFileFormat& file) {
  using enum Survey::Kind;
  DcmDataset& data = *file.getDataset();
  if (text_of(*file.getMetaInfo(), DCM_MediaStorageSOPClassUID) ==
      UID_VLWholeSlideMicroscopyImageStorage)
    return slide;
  const std::string kind = text_of(data, DCM_SOPClassUID);
  if (kind.starts_with("1.2.840.10008.5.1.4.1.1.66.")) return not_an_image;  // Segmentations.
  if (is_scout(data)) return scout;
  // An image that has lost its pixels is damaged, and must not be skipped.
  if (kind.empty() || dcmIsImageStorageSOPClassUID(kind.c_str())) return dicom;
  const bool other = dcmIsaStorageSOPClassUID(kind.c_str(), ESSC_All);
  return other || number_of(data, DCM_Rows) == 0 ? not_an_image : dicom;
}

}  // namespace

Survey survey_dicom(const std::filesystem::path& path) {
  DcmFileFormat file;
  DcmDataset& data = load_tags(file, path);
  Sint32 frames = 1;
  data.findAndGetSint32(DCM_NumberOfFrames, frames);
  if (frames < 1 || std::cmp_greater(frames, limits::frames)) frames = 1;  // Decoding refuses it.
  Survey survey{.kind = kind_of(file), .deep = true, .frames = static_cast<std::size_t>(frames)};
  survey.pixels = std::size_t{1} * number_of(data, DCM_Rows) * number_of(data, DCM_Columns);
  survey.patient = survey.patient_bytes = text_of(data, DCM_PatientID);
  if (survey.patient.empty()) survey.study = text_of(data, DCM_StudyInstanceUID);
  if (!survey.patient.empty()) survey.issuer = text_of(data, DCM_IssuerOfPatientID);
  for (std::string* const text : {&survey.patient, &survey.issuer})
    if (!to_utf8(data, *text)) survey.decoded = false;
  return survey;
}

std::string instance_of(const std::filesystem::path& path) {
  DcmFileFormat file;
  OFString instance;
  if (file.loadFileUntilTag(path.c_str(), EXS_Unknown, EGL_noChange, DCM_MaxReadLength,
                            ERM_autoDetect, DCM_Rows)
          .good())
    file.getDataset()->findAndGetOFString(DCM_SOPInstanceUID, instance);
  return {instance.data(), instance.size()};
}

Picture decode_dicom(const std::filesystem::path& path, std::optional<std::size_t> frame,
                     std::size_t pixel_rules) {
  DcmFileFormat file;
  const std::size_t frames = count_frames(load_tags(file, path));
  if (!frame && frames > 1) {
    fail("it has {0} frames. Choose with ‹frame=middle›, ‹frame=all›, or a number from 1 to {0}",
         frames);
  }
  const std::size_t wanted = frame.value_or(0);
  if (wanted >= frames)
    fail("it has {} frames, and ‹frame› asks for number {}", frames, wanted + 1);
  require(file.loadFile(path.c_str()));
  return (pixel_rules == 1 ? show_frame_by_first_rules : show_frame)(*file.getDataset(), wanted);
}

}  // namespace coverset
