program main
  use water
  implicit none
  type(basin) :: lake
  integer :: n, rounds, round
  character(20) :: words(2)

  if (command_argument_count() /= 2) error stop 'usage: basin SIDE ROUNDS'
  call get_command_argument(1, words(1))
  call get_command_argument(2, words(2))
  read (words, *) n, rounds
  call fill(lake, n)
  do round = 1, rounds
    call advance(lake, n, 20)
    print *, 'at the middle:', lake%height(n / 2, n / 2)
  end do
end program
