#ifndef MATRIX_H
#define MATRIX_H

void multiply(int n, double c[n][n], double a[n][n], double b[n][n]);

/* Scales each row to a sum of 1. */
void normalise(int n, double a[n][n]);

#endif
