! Shallow water in a closed basin, on a staggered grid.
module water
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  private
  public :: basin, fill, advance

  real(dp), parameter :: gravity = 9.81_dp, depth = 10, step = 0.05_dp

  type basin
    real(dp), allocatable :: height(:, :), east(:, :), north(:, :)
  end type

contains

  subroutine fill(self, n)
    type(basin), intent(out) :: self
    integer, intent(in) :: n
    allocate (self%height(n, n), self%east(0:n, n), self%north(n, 0:n), source=0.0_dp)
    self%height(n / 3:n / 2, n / 3:n / 2) = 1
  end subroutine

  subroutine advance(self, n, steps)
    type(basin), intent(inout) :: self
    integer, intent(in) :: n, steps
    integer :: t, i, j
    do t = 1, steps
      self%east(1:n - 1, :) = self%east(1:n - 1, :) + slope(self%height(:n - 1, :), self%height(2:, :))
      self%north(:, 1:n - 1) = self%north(:, 1:n - 1) + slope(self%height(:, :n - 1), self%height(:, 2:))
      do i = 1, n
        do j = 1, n
          self%height(i, j) = self%height(i, j) - step * depth * &
                              (self%east(i, j) - self%east(i - 1, j) + self%north(i, j) - self%north(i, j - 1))
        end do
      end do
    end do
  end subroutine

  elemental real(dp) function slope(here, there)
    real(dp), intent(in) :: here, there
    slope = step * gravity * (here - there)
  end function
end module
