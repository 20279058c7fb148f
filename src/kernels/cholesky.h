#pragma once

#include "coverset/matrix.h"

// Symmetric positive definite matrices, in double. The work is cut into blocks of a fixed size,
// each on one BLAS thread, so it uses every core, can be interrupted, and rounds alike on any
// number of threads. Only a matrix's lower triangle is read.
namespace coverset::blas {

/// In place, with both triangles filled.
void invert(Matrix<double>& matrix);

/// Turns each row r of `rows` into inverse(matrix) r. The matrix is used up.
void solve(Matrix<double> matrix, Matrix<double>& rows);

/// Adds rows x rows' to the lower triangle of `sum`.
void add_gram(MatrixView<double> rows, Matrix<double>& sum);

}  // namespace coverset::blas
