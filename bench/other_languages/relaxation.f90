! Successive over-relaxation for Poisson's equation.
module poisson
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
contains
  ! tune: size(sweeps=20, n=1500)
  subroutine relaxation(sweeps, n, omega, u, f)
    integer, intent(in) :: sweeps, n
    real(real64), intent(in) :: omega, f(:, :)
    real(real64), intent(inout) :: u(:, :)
    real(real64) :: mean
    integer :: s, i, j
    do s = 1, sweeps
      do i = 2, n - 1
        do j = 2, n - 1
          mean = 0.25_real64 * (u(j, i - 1) + u(j, i + 1) + u(j - 1, i) + u(j + 1, i) - f(j, i))
          u(j, i) = u(j, i) + omega * (mean - u(j, i))
        end do
      end do
    end do
  end subroutine
end module
