C     Fixed form, with implicit types and all that came before 1990.
C     tuned: relax
      SUBROUTINE RELAX(N, LD, A, B)
      INCLUDE 'legacy.inc'
      DIMENSION A(LD, *), B(LD, 1)
      HALF(X, Y) = (X + Y) * WEIGHT
      DO 10 J = 2, N - 1
      DO 10 I = 2, N - 1
        IF (A(I, J) .LT. -0.9) GO TO 10
        B(I, J) = HALF(A(I - 1, J), A(I + 1, J))                        SEQ00010
     1          + DSQRT(DABS(A(I, J - 1))) + DFLOAT(MAX0(I, J))
     2          + BIAS(I)
   10 CONTINUE
      LAST = I + J
      END

      FUNCTION BIAS(K)
      INCLUDE 'legacy.inc'
      BIAS = TABLE(K) * SIZE
      RETURN
      END

C     tuned: flat
      SUBROUTINE FLAT(N, M, A)
      IMPLICIT REAL*8 (A-H, O-Z)
      DIMENSION A(M, *)
      DO 30 K = 1, 3
        DO 20 I = 1, N
   20   A(I, K) = A(I, K) + A(I, K + 1)
   30 END DO
      END

C     left: joined: 'x' is in an equivalence
      SUBROUTINE JOINED
      DIMENSION X(9), Y(9)
      EQUIVALENCE (X(2), Y(1))
      DO 10 I = 1, 8
   10 X(I) = I
      END

C     left: distant: 'other' is called, whose source is not known
      SUBROUTINE DISTANT(N, OTHER)
      EXTERNAL OTHER
      DO 10 I = 1, N
        CALL OTHER(I)
   10 CONTINUE
      END

      PROGRAM DRIVE
      USE CHECKS
      INCLUDE 'legacy.inc'
      DIMENSION A(70, 70), B(70, 70)
      CALL FILL(A)
      CALL FILL(B)
      CALL FILL(TABLE)
      WEIGHT = 0.3D0
      SIZE = 3
      CALL CALLING('relax')
      CALL RELAX(66, 70, A, B)
      CALL CALLING('flat')
      CALL FLAT(1000, 1000, A)
      CALL CALLING('with rows that run into each other')
      CALL FLAT(1000, 7, A)
      CALL SHOW([A, B, DBLE(LAST)])
      END
