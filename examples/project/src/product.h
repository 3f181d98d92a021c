#ifndef PRODUCT_H
#define PRODUCT_H

typedef REAL real; /* The build defines it. */

void product(int n, real c[n][n], real a[n][n], real b[n][n]);

#endif
