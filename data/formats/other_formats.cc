#include "data/formats/other_formats.h"

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"

namespace spare {
namespace {

struct Format {
  std::string_view magic;
  std::string_view message;
  size_t offset = 0;
};

constexpr auto kFormats = std::to_array<Format>({
    {"PK\3\4", "it is a zip archive or a workbook; unpack it, or save it as CSV"},
    {"\xd0\xcf\x11\xe0", "it is an Excel workbook; save it as CSV"},
    {"Obj\1", "it is Avro; export it as Parquet or JSON Lines"},
    {"ORC", "it is ORC; export it as Parquet"},
    {"ARROW1", "it is an Arrow or Feather file; save it as Parquet"},
    {"FEA1", "it is a Feather file; save it as Parquet"},
    {"\xff\xff\xff\xff", "it is an Arrow stream; save it as Parquet"},
    {"PAR1", "it is Parquet inside a compressed file; unpack it"},
    {"PARE", "it is encrypted Parquet; export it without encryption"},
    {"SQLite format 3", "it is an SQLite database; export the table as CSV"},
    {"DUCK", "it is a DuckDB database; export the table as Parquet", 8},
    {"PGDMP", "it is a PostgreSQL dump; export the table as CSV"},
    {"\x89HDF", "it is HDF5; save it as Parquet or CSV"},
    {"\x93NUMPY", "it is a NumPy array; save it as Parquet or CSV"},
    {"\x80\2", "it is a Python pickle; save it as Parquet or CSV"},
    {"\x80\3", "it is a Python pickle; save it as Parquet or CSV"},
    {"\x80\4", "it is a Python pickle; save it as Parquet or CSV"},
    {"\x80\5", "it is a Python pickle; save it as Parquet or CSV"},
    {"%PDF-", "it is a PDF document; export the data as CSV"},
    {"BZh", "it is compressed with bzip2; unpack it, or use gzip or zstd"},
    {"\3757zXZ", "it is compressed with xz; unpack it, or use gzip or zstd"},
    {"\4\"M\x18", "it is compressed with LZ4; unpack it, or use gzip or zstd"},
    {"sNaPpY", "it is compressed with Snappy; unpack it, or use gzip or zstd", 4},
    {"7z\xbc\xaf", "it is a 7-Zip archive; unpack it"},
    {"Rar!", "it is a RAR archive; unpack it"},
    {"ustar", "it is a tar archive; unpack it", 257},
});

}  // namespace

std::string_view OtherFormat(std::string_view start) {
  // Text may begin with the same letters, as in a column "ORCID".
  const bool is_binary = std::ranges::any_of(start.substr(0, 512), [](char byte) {
    return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte);
  });
  for (const auto& [magic, message, offset] : kFormats) {
    if (start.substr(std::min(offset, start.size())).starts_with(magic) &&
        (is_binary || magic == "%PDF-"))
      return message;
  }
  return "";
}

}  // namespace spare
