! Array assignments, sections, masks, intrinsics and reductions.
module arrays
  use checks
  implicit none
contains
  ! tuned: overlaps
  subroutine overlaps(n, a)
    integer, intent(in) :: n
    real(dp), intent(inout) :: a(n, n)
    a(2:, :) = a(:n - 1, :) + a(2:, :)
    a(:, :n - 1) = a(:, 2:) / 2
    a(2:n - 1, :) = a(:n - 2, :) - a(3:, :)
    a = a(n:1:-1, :) / a(2, 2)
    a(1:n - 1:2, :) = a(2:n:2, :)
    a(3, :) = a(:, 3)
  end subroutine

  ! tuned: rearranged
  subroutine rearranged(a, b, x)
    real(dp), intent(inout) :: a(:, :), b(-1:, 0:)
    real(dp), intent(in) :: x(:)
    a = transpose(a) + spread(x, 2, size(a, 2))
    b = cshift(a, 1) - cshift(a, -2, dim=2)
  end subroutine

  ! tuned: masked
  subroutine masked(a, b, wet)
    real(dp), intent(inout) :: a(:, :), b(:, :)
    logical, intent(inout) :: wet(:, :)
    wet = a > b .neqv. b < 0
    where (wet)
      a = sqrt(abs(a))
      where (a > 0.5_dp) b = a
    elsewhere (b < -0.5_dp)
      b = -b
    elsewhere
      a = merge(a, b, a < 0)
    end where
    where (a(2:, :) > a(:size(a, 1) - 1, :)) a(2:, :) = a(size(a, 1):2:-1, :)
  end subroutine

  ! tuned: reduced
  subroutine reduced(a, x, found)
    real(dp), intent(inout) :: a(:, :), x(:)
    real(dp), intent(out) :: found(5)
    integer :: j
    do j = 1, size(a, 2)
      a(:, j) = a(:, j) - dot_product(a(:, j), x) / size(x)
    end do
    x = sum(a, dim=2) + maxval(a, 1, mask=a < 0.5_dp)
    found(1) = sum(a**2)
    found(2) = minval(abs(a))
    found(3) = count(a > 0)
    found(4) = merge(1, 2, any(a > 9) .or. all(x < 99))
    found(5) = maxval(a, a > 99)
  end subroutine

  ! tuned: elementals
  subroutine elementals(n, a, b, k)
    integer, intent(in) :: n
    real(dp), intent(inout) :: a(n, n), b(n, n)
    integer, intent(out) :: k(n, n)
    k = nint(9 * a) + floor(5 * b) - ceiling(a) + int(7 * a)
    k = modulo(k, 4) + mod(k, 3) + sign(2, k) + iand(k, 6) + abs(k) + max(k, 1, -k) + dim(k, 2) + k**2
    a = a**3 + (2 + b)**(-2) + a**5 + abs(b)**1.5_dp + exp(b) + atan2(a, b) + aint(3 * a) + sign(third, b)
    b = smooth(a, b) + min(a, b, 0.25_dp) + real(k, dp) + 0.1 * real(b) + dim(a, b) + epsilon(b)
  end subroutine

  ! tuned: everywhere
  subroutine everywhere(n, a, b)
    integer, intent(in) :: n
    real(dp), intent(inout) :: a(n, n), b(n, n)
    integer :: i, j
    forall (i=1:n, j=1:n, i /= j) a(i, j) = a(j, i) + i
    forall (i=2:n:2, j=1:n)
      b(i, j) = b(i, j) + a(i - 1, j)
      a(i, j) = b(i, j) * 2
    end forall
    do concurrent(j=1:n, i=n:1:-1, a(i, j) > 0)
      b(i, j) = b(i, j) - j
    end do
  end subroutine

  ! tuned: gathered
  subroutine gathered(a, b, order)
    real(dp), intent(inout) :: a(:, :), b(:, :)
    integer, intent(in) :: order(:)
    real(dp), parameter :: weights(0:2) = [0.25_dp, 0.5_dp, third]
    integer :: i, j
    a(order, :) = b
    do j = 1, size(a, 2)
      do i = 2, size(a, 1) - 1
        b(i, j) = sum(weights * a(i - 1:i + 1, j)) + weights(mod(j, 3)) + sum([1, -2] * a(i:i + 1, j))
      end do
    end do
  end subroutine

  ! tuned: turned
  subroutine turned(z, w, a)
    complex(dp), intent(inout) :: z(:, :)
    complex(dp), intent(in) :: w
    real(dp), intent(inout) :: a(:, :)
    z = z * w + conjg(z) * a - (0.5_dp, 1)
    a = real(z) * aimag(z**2) + abs(cmplx(a, 1, dp))
  end subroutine

  ! left: multiplied: the intrinsic 'matmul' is not taken
  subroutine multiplied(a, b)
    real(dp), intent(inout) :: a(:, :), b(:, :)
    a = matmul(b, b)
  end subroutine

  ! left: shifted_twice: reads at other elements
  subroutine shifted_twice(a, b)
    real(dp), intent(inout) :: a(9), b(9)
    where (a(2:) > 0)
      a(2:) = 1
      b(2:) = a(:8)
    end where
  end subroutine
end module

program drive
  use arrays
  implicit none
  integer :: n, i
  do n = 3, 73, 35
    block
      real(dp) :: a(n, n), b(n, n), x(n), found(5)
      complex(dp) :: z(n, n)
      logical :: wet(n, n)
      integer :: k(n, n)
      call fill(a)
      call fill(b)
      call fill(x)
      call calling('overlaps')
      call overlaps(n, a)
      call show([a])
      call fill(a)
      call calling('rearranged')
      call rearranged(a, b, x)
      call calling('masked')
      call masked(a, b, wet)
      call show([a, b, merge(a, b, wet)])
      call calling('reduced')
      call reduced(a, x, found)
      call show([a, x, found])
      call fill(a)
      call fill(b)
      call calling('elementals')
      call elementals(n, a, b, k)
      call calling('everywhere')
      call everywhere(n, a, b)
      call calling('gathered')
      call gathered(a, b, [(i, i=n, 1, -1)])
      call show([a, b])
      z = cmplx(a, b, dp)
      call calling('turned')
      call turned(z, (0.6_dp, 0.8_dp), a)
      call calling('with strides')
      call masked(a(::2, :), b(::2, :), wet(::2, :))
      call rearranged(a(1:0, 1:0), b(1:0, 1:0), x(1:0))
      call show([a, b, real(z), aimag(z)])
    end block
  end do
end program
