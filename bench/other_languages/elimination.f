C     Gaussian elimination in place, without pivoting.

! tune: size(n=1400)
      SUBROUTINE ELIMINATION(N, A)
      DOUBLE PRECISION A(N, N)
      DO 30 K = 1, N - 1
        DO 20 I = K + 1, N
          A(K, I) = A(K, I) / A(K, K)
          DO 10 J = K + 1, N
            A(J, I) = A(J, I) - A(K, I) * A(J, K)
   10     CONTINUE
   20   CONTINUE
   30 CONTINUE
      END
