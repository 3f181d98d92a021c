! Where data can be, and procedures that are inlined.
#define HALO 1
module storage
  use checks
  implicit none
  type particle
    real(dp) :: place(3), mass
    integer :: hits
  end type
  type fields
    real(dp), allocatable :: old(:, :), new(:, :)
  end type
  type mesh
    integer :: nx, ny
    type(fields), allocatable :: tiles(:)
  contains
    procedure :: advance
  end type
  real(dp), allocatable :: grid(:, :)
  real(dp), pointer :: left(:, :), right(:, :)
  integer :: tile
contains
  ! tuned: advance
  subroutine advance(self, rate)
    class(mesh), intent(inout) :: self
    real(dp), intent(in), optional :: rate
    integer :: i, j
    do j = 1, self%ny
      do i = 1, self%nx
        self%tiles(tile)%new(i, j) = across(self%tiles(tile), i, j)
        if (present(rate)) self%tiles(tile)%new(i, j) = rate * self%tiles(tile)%new(i, j)
      end do
    end do
  end subroutine

  pure function across(one, i, j) result(sum)
    type(fields), intent(in) :: one
    integer, intent(in) :: i, j
    real(dp) :: sum
    sum = one%old(i - HALO, j) + one%old(i + HALO, j)
  end function

  ! tuned: pushed
  subroutine pushed(n, cloud)
    integer, intent(in) :: n
    type(particle), intent(inout) :: cloud(n)
    integer :: i, j
    do i = 1, n
      do j = 1, n
        cloud(i)%mass = cloud(i)%mass + cloud(j)%place(2) * cloud(1)%place(3)
      end do
      call strike(cloud(i), i)
    end do
    cloud%hits = cloud%hits + 1
  end subroutine

  subroutine strike(one, times)
    type(particle), intent(inout) :: one
    integer, value :: times
    times = times + 1
    if (one%mass < 0) return
    one%hits = times
  end subroutine

  ! tuned: pointed
  subroutine pointed()
    left = left / 2 + right
  end subroutine

  ! tuned: regrown
  subroutine regrown(a)
    real(dp), intent(in) :: a(:, :)
    grid = 2 * a
  end subroutine

  ! tuned: columns
  subroutine columns(n, a, b)
    integer, intent(in) :: n
    real(dp), intent(inout) :: a(0:n - 1, n), b(2, 2, n, n)
    integer :: i, j
    do j = 2, n
      call add(n - 1, a(0, j - 1), a(1:, j))
      do i = 1, n
        call swap(b(1, 1, i, j))
      end do
    end do
  contains
    subroutine add(count, x, y)
      integer, intent(in) :: count
      real(dp), intent(in) :: x(*)
      real(dp), intent(inout) :: y(0:)
      integer :: k
      do k = 1, count
        y(k - 1) = y(k - 1) + smooth(x(k), a(0, 1))
      end do
    end subroutine
    subroutine swap(m)
      real(dp), intent(inout) :: m(2, 2)
      real(dp) :: kept(2)
      kept = m(1, :)
      m(1, :) = m(2, :) + j
      m(2, :) = kept
    end subroutine
  end subroutine

  ! tuned: controlled
  subroutine controlled(n, a, last)
    integer, intent(inout) :: n
    real(dp), intent(inout) :: a(n, n)
    integer, intent(out) :: last
    integer :: i, j, m
    integer, save :: calls = 0
        real(dp) :: x
    x = 0
    rows: do j = n, 1, -2
      do i = 1, n
        if (i * 2 > 999) stop 'too large'
        select case (mod(i + j, 4))
        case (0)
          cycle
        case (2:)
          x = -a(i, j)
        case default
          x = third
        end select
        block
          real(dp) :: pair(2)
          pair(1) = x
          pair(2) = x * x
#ifdef DOUBLED
          pair = 2 * pair
#endif
          a(i, j) = pair(1) + pair(2)
        end block
        calls = calls + 1
      end do
    end do rows
    m = 5
    do i = 1, m
      m = m - 1
    end do
    last = i + 10 * j + 100 * calls + int(1000 * x) + m
  end subroutine

  ! tuned: threaded
  subroutine threaded(n, a, b, most)
    integer, intent(in) :: n
    real(dp), intent(inout) :: a(n, n), b(n, n)
    integer, intent(out) :: most
    integer :: i, j
    real(dp) :: x
    most = 0
    !$omp parallel do private(x) &
    !$omp& reduction(+: most) schedule(static)
    do j = 1, n
      do i = 1, n
        x = a(j, i) + 1
        b(i, j) = x * x
        if (x > 1) most = most + 1
      end do
    end do
    !$omp end parallel do
  end subroutine

  ! tuned: within
  subroutine within(self, limit)
    type(mesh), intent(inout) :: self
    real(dp), intent(in) :: limit
    integer :: step
    associate (u => self%tiles(1)%new)
      do step = 1, 2
        print *, step
        u = min(u, limit) * step
      end do
    end associate
  end subroutine

  ! left: printed: the loops do input or output
  subroutine printed(n)
    integer, intent(in) :: n
    integer :: i
    do i = 1, n
      print *, i
    end do
  end subroutine

  ! left: shared: a directive of OpenMP
  subroutine shared(n, a)
    integer, intent(in) :: n
    real(dp), intent(out) :: a(n)
    integer :: i
    !$omp do
    do i = 1, n
      a(i) = i
    end do
  end subroutine
end module

program drive
  use storage
  implicit none
  integer, parameter :: n = 61
  type(mesh) :: whole
  type(particle), target :: cloud(n), sheet(n, n)
  real(dp), target :: a(n, n), b(n, n)
  real(dp) :: blocks(2, 2, n, n)
  integer :: k, last
  call fill(a)
  call fill(b)
  call fill(blocks)
  whole%nx = n
  whole%ny = n
  allocate (whole%tiles(2))
  do tile = 1, 2
    allocate (whole%tiles(tile)%old(0:n + 1, n), whole%tiles(tile)%new(-3:n, n))
    call fill(whole%tiles(tile)%old)
    call fill(whole%tiles(tile)%new)
    call calling('advance')
    if (tile == 1) call whole%advance()
    if (tile == 2) call whole%advance(third)
    call show([whole%tiles(tile)%new])
  end do
  call calling('within')
  call within(whole, third)
  call show([whole%tiles(1)%new])

  do k = 1, n
    cloud(k) = particle(a(1:3, k), b(k, 1), 0)
  end do
  call calling('pushed')
  call pushed(n, cloud)
  call show([cloud%mass, real(cloud%hits, dp)])

  left => a
  right => b
  call calling('pointed')
  call pointed()
  call calling('with an overlap, and with gaps')
  left => a(:, 2:)
  right => a(:, :n - 1)
  call pointed()
  sheet = particle(1, 2, 3)
  left => sheet%mass
  right => b
  call pointed()
  call show([a, sheet%mass, sheet%place(1)])

  call calling('with another shape')
  call regrown(a)
  call regrown(a(:, 2:))
  call calling('regrown')
  call regrown(b(:, 2:))
  call show([grid, real(shape(grid), dp)])

  call fill(a)
  call calling('columns')
  call columns(n, a, blocks)
  call fill(b)
  k = n
  call calling('controlled')
  call controlled(k, b, last)
  call show([a, b, blocks, real(last, dp)])
  call calling('threaded')
  call threaded(n, a, b, last)
  call show([b, real(last, dp)])
end program
