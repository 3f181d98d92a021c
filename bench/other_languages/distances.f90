! Squared distances from every point to every centre, the costly step of k-means.

! tune: size(points=8000, centres=256, features=128)
subroutine distances(points, centres, features, out, point, centre)
  implicit none
  integer, intent(in) :: points, centres, features
  real, intent(out) :: out(centres, points)
  real, intent(in) :: point(features, points), centre(features, centres)
  integer :: p, c
  do p = 1, points
    do c = 1, centres
      out(c, p) = sum((point(:, p) - centre(:, c))**2)
    end do
  end do
end subroutine
