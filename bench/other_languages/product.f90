! A single-precision matrix product, in the loop order that compilers can vectorise.

! tune: size(m=1200, n=1200, depth=1200)
subroutine product(m, n, depth, c, a, b)
  implicit none
  integer, intent(in) :: m, n, depth
  real, intent(inout) :: c(n, m)
  real, intent(in) :: a(depth, m), b(n, depth)
  integer :: i, k
  do i = 1, m
    do k = 1, depth
      c(:, i) = c(:, i) + a(k, i) * b(:, k)
    end do
  end do
end subroutine
