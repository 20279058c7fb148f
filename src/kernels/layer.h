#pragma once

#include "coverset/matrix.h"

// The two products of an expert's wide layer in training. Lanes here run along the features.
namespace coverset::kernels {

/// out = a b'. For a batch as small as a, the BLAS spends a third of its time copying b.
void row_dots(MatrixView<float> a, MatrixView<float> b, Matrix<float>& out);

/// out += factor a' b, skipping a's zeros. Behind a ReLU that is half of the work or more, which
/// the BLAS would do all the same.
void add_sparse_outer_products(float factor, MatrixView<float> a, MatrixView<float> b,
                               Matrix<float>& out);

}  // namespace coverset::kernels
