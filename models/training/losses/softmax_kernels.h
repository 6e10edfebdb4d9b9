#pragma once

#include <cstddef>
#include <span>

// The vector loops of a softmax over the whole catalogue, a block of items at a time.
namespace spare::kernels {

// Rows of floats. In a call, a padded width is a multiple of FloatLanes(), and a padded number of
// rows is a multiple of kRowGroup.
struct Matrix {
  float* values;
  size_t rows;
  size_t width;

  float* operator[](size_t row) const { return values + row * width; }
};

inline constexpr size_t kRowGroup = 4;
size_t FloatLanes();

// out = left x right, reading only as many of left's columns as right has rows. `out` is padded
// both ways, and as wide as `right`.
void Multiply(Matrix left, Matrix right, Matrix out);

// out += transposed(left) x right, for as many of left's columns as out has rows.
void AddTransposedProduct(Matrix left, Matrix right, Matrix out);

// Replaces each value with exp(value - its column's shift), kept within normal floats, and adds it
// to its column's sum. The width is padded.
void ExpColumns(Matrix values, const float* shifts, float* sums);

// Copies rows of `width` floats into the starts of out's rows, at unit length if `unit`. Writes
// what each was multiplied by into `scales`, which says how many there are.
void CopyRows(const float* rows, size_t width, bool unit, Matrix out, std::span<float> scales);

// Given the gradient of what CopyRows made, writes the gradient of its `rows`.
void CopyRowsBackward(const float* rows, size_t width, bool unit, Matrix gradient,
                      std::span<const float> scales, float* out);

}  // namespace spare::kernels
