// A symmetric matrix that was typed as one of its triangles.
#pragma once

#include <string>
#include <vector>

#include "host/io/input_file.hpp"
#include "host/io/table.hpp"

namespace mvnsim::io {

/// If the file's first `lines` start a triangle, adds the others, and rewrites them with zeros in the other half.
Triangle pad_triangle(std::vector<std::string>& lines, InputFile& file);

}  // namespace mvnsim::io
