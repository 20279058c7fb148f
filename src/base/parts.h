#pragma once

// The code that needs a large library is in a part, a shared library that is loaded when it is
// first called. A part may call the rest of coverset as usual, and is itself called through a
// struct of entries:
//
//   struct TableEntries {
//     static constexpr Entrance entrance{parts::tables, "coverset_tables"};
//     COVERSET_ENTRY(open_parquet);
//   };
//   extern "C" const TableEntries coverset_tables{};  // In the part.
//   load<TableEntries>().open_parquet(path);          // Anywhere else.
namespace coverset {

struct Part {
  const char* name;  ///< As in COVERSET_PARTS.
  const char* purpose;
  const char* libraries;
  const char* packages;  ///< conda-forge's.
};

namespace parts {

inline constexpr Part tables{"tables", "read tables", "Arrow, Parquet and pugixml",
                             "libarrow libparquet pugixml"};
inline constexpr Part h5{"h5", "read .h5 files", "HDF5", "hdf5"};
inline constexpr Part dicom{"dicom", "read DICOM files", "DCMTK", "dcmtk"};
inline constexpr Part vips{"vips",
                           "read slides, JPEG 2000 or the rarer images, or make augmented copies",
                           "libvips", "libvips"};
inline constexpr Part onednn{"onednn", "run the encoder", "oneDNN", "'onednn=*=threadpool_*'"};
inline constexpr Part onnx{"onnx", "run an exported encoder or use a GPU", "ONNX Runtime",
                           "onnxruntime-cpp"};

}  // namespace parts

struct Entrance {
  Part part;
  const char* symbol;
};

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member of that name.
#define COVERSET_ENTRY(function) decltype(&coverset::function) function = coverset::function

/// Whether this build has it, which does not say that it will load.
bool is_built(const Part& part);

/// Throws the Error that names the part's libraries, and says how to install them.
[[noreturn]] void fail_to_load(const Part& part, const char* cause);

const void* load_entries(const Entrance& entrance);

/// Safe among threads. Throws Error, and not InputError, so that no file takes the blame.
template <class Entries>
const Entries& load() {
  static const void* const entries = load_entries(Entries::entrance);
  return *static_cast<const Entries*>(entries);
}

}  // namespace coverset
