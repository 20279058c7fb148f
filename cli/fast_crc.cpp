// libzip checks every byte of an .npz with zlib's crc32, which takes half as long as the matrix
// product. A program's own definition takes precedence over a shared library's, so this one gives
// libzip the same function in libdeflate's vectorised form.
#include <libdeflate.h>
#include <zlib.h>

#include <cstdint>

uLong crc32(uLong crc, const Bytef* buf, uInt len) {
  return libdeflate_crc32(static_cast<std::uint32_t>(crc), buf, len);
}
