! Leapfrog steps of the acoustic wave equation, with pressure and velocity on staggered grids.
module acoustics
  implicit none
  type field
    integer :: n
    real, allocatable :: p(:, :), u(:, :), v(:, :)
  end type
contains
  ! tune: size(steps=40, n=2400, u_size1=2400, v_size1=2400)
  subroutine wave(steps, c, f)
    integer, intent(in) :: steps
    real, intent(in) :: c
    type(field), intent(inout) :: f
    integer :: t, i, j
    do t = 1, steps
      do concurrent (j=1:f%n - 1, i=1:f%n - 1)
        f%u(j, i) = f%u(j, i) - c * (f%p(j + 1, i) - f%p(j, i))
        f%v(j, i) = f%v(j, i) - c * (f%p(j, i + 1) - f%p(j, i))
      end do
      do concurrent (j=2:f%n - 1, i=2:f%n - 1)
        f%p(j, i) = f%p(j, i) - c * (f%u(j, i) - f%u(j - 1, i) + f%v(j, i) - f%v(j, i - 1))
      end do
    end do
  end subroutine
end module
