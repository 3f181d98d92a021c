! What the cases share: data, and a line of output that shows any change of a bit.
module checks
  use, intrinsic :: iso_fortran_env, only: error_unit, int64, real64
  implicit none
  private
  public :: dp, third, calling, fill, show, smooth, damping
  integer, parameter :: dp = real64
  real(dp), parameter :: third = 1.0_dp / 3
  real(dp) :: damping = 0.75_dp
  integer :: drawn = 0
contains
  subroutine calling(name)
    character(*), intent(in) :: name
    write (error_unit, '(2a)') 'calling ', name
    flush (error_unit)
  end subroutine

  impure elemental subroutine fill(x)
    real(dp), intent(out) :: x
    drawn = drawn + 1
    x = sin(real(drawn, dp))
  end subroutine

  subroutine show(values)
    real(dp), intent(in) :: values(:)
    integer(int64) :: hash
    integer :: k
    hash = 0
    do k = 1, size(values)
      hash = ieor(ishftc(hash, 7), transfer(values(k), hash))
    end do
    print '(z16)', hash
  end subroutine

  elemental real(dp) function smooth(x, y)
    real(dp), intent(in) :: x, y
    if (x > y) then
      smooth = damping * x
    else
      smooth = third * y
    end if
  end function
end module
