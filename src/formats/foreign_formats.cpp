#include "formats/foreign_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace coverset {
namespace {

struct Foreign {
  std::string_view endings;  ///< Each with a space after it.
  std::string_view kind;
  std::string_view advice;
};

constexpr std::string_view as_slices = "Convert it to DICOM, or save its slices as PNG";
constexpr std::string_view as_picture = "Convert it to PNG";
constexpr std::string_view as_slide = "Convert it to a tiled TIFF";
constexpr std::string_view as_arrays =
    "Save its numbers as `features` in an .npz, or in an .h5 file for each slide";
constexpr std::string_view as_table = "Open it, and save it as .xlsx, CSV UTF-8 or Parquet";
constexpr std::string_view as_files = "Unpack it, and give the folder";

constexpr auto foreign_formats = std::to_array<Foreign>({
    {".nii .nii.gz ", "a NIfTI volume", as_slices},
    {".hdr .img ", "an Analyze or NIfTI volume", as_slices},
    {".nrrd .nhdr ", "an NRRD volume", as_slices},
    {".mha .mhd ", "a MetaImage volume", as_slices},
    {".mgh .mgz ", "a FreeSurfer volume", as_slices},
    {".mnc ", "a MINC volume", as_slices},
    {".heic .heif .avif ", "a HEIF or AVIF picture", as_picture},
    {".jp2 .j2k .jxl ", "a JPEG 2000 or JPEG XL picture", as_picture},
    {".gif ", "a GIF picture", as_picture},
    {".pgm .ppm .pbm .pnm ", "a Netpbm picture", as_picture},
    {".cr2 .nef .arw .dng ", "a camera's raw picture", as_picture},
    {".e2e .fda .fds ", "an OCT scanner's own file", as_slices},
    {".mp4 .avi .mov .mkv .wmv ", "a video", "Save its frames as PNG"},
    {".czi ", "a Zeiss CZI image", as_slide},
    {".vsi ", "an Olympus VSI slide", as_slide},
    {".isyntax .i2syntax ", "a Philips iSyntax slide", as_slide},
    {".nd2 ", "a Nikon ND2 image", as_slide},
    {".lif ", "a Leica LIF image", as_slide},
    {".kfb .sdpc ", "a slide scanner's own file", as_slide},
    {".pt .pth ", "a PyTorch file", as_arrays},
    {".safetensors ", "a safetensors file", as_arrays},
    {".pkl .pickle .joblib ", "a Python pickle", as_arrays},
    {".mat ", "a MATLAB file", as_arrays},
    {".tfrecord .tfrecords ", "a TFRecord file", as_arrays},
    {".xls .xlsb ", "an Excel workbook in a binary format", as_table},
    {".numbers ", "an Apple Numbers sheet", as_table},
    {".feather .arrow ", "an Arrow file", as_table},
    {".rds .rdata .rda ", "an R data file", as_table},
    {".sav .dta .sas7bdat ", "an SPSS, Stata or SAS table", as_table},
    {".json .xml ", "a JSON or XML document", as_table},
    {".pdf ", "a PDF document", "Save its pictures as PNG, or its table as CSV"},
    {".tar .tar.gz .tgz .7z .rar ", "an archive", as_files},
});

std::string ending_of(const std::filesystem::path& path) {
  const std::string last = extension_of(path);
  return last == ".gz" ? extension_of(path.stem()) + last : last;
}

const Foreign* foreign_format(const std::filesystem::path& path) {
  const std::string ending = ending_of(path) + ' ';
  if (ending == " " || ending == ".gz ") return nullptr;
  const auto* const found = std::ranges::find_if(foreign_formats, [&](const Foreign& format) {
    return format.endings.find(ending) != std::string_view::npos;
  });
  return found == foreign_formats.end() ? nullptr : found;
}

}  // namespace

std::optional<std::string> describe_foreign(const std::filesystem::path& path) {
  const Foreign* const format = foreign_format(path);
  if (format == nullptr) return std::nullopt;
  return fmt::format("it is {} ({}), which coverset does not read. {}", format->kind,
                     ending_of(path), format->advice);
}

bool is_document(const std::filesystem::path& path) {
  const Foreign* const format = foreign_format(path);
  return format != nullptr && (format->advice == as_table || ending_of(path) == ".pdf");
}

std::string without_foreign_ending(std::string name) {
  if (foreign_format(name) != nullptr) name.resize(name.size() - ending_of(name).size());
  return name;
}

}  // namespace coverset
