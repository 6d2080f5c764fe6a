! The comments mean what they do in nests.c.
subroutine relax(u, v, n, m)
  integer :: n, m, i, j
  real(8) :: u(n, m), v(n, m)
  call note(n) ! in
  do j = 2, m - 1 ! loop columns
    call note(j) ! in columns
    do i = 2, n - 1 ! loop rows
      v(i, j) = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)) ! in columns rows
    end do
  end do
  call note(m) ! in
end subroutine

subroutine converge(a, b, n, limit)
  integer :: n, i
  real :: a(n), b(n), limit
  do while (a(1) > limit) ! loop steps
    call note(n) ! in steps
    do i = 1, n ! loop cells
      if (b(i) < 0) stop 3
      a(i) = a(i) * b(i) ! in steps cells
    end do
  end do
end subroutine

subroutine update(a, b, c, n, m, wanted)
  integer :: n, m, i, wanted
  real(8) :: a(n), b(n), c(n)
  do i = 1, n ! loop both
    ! A comment lies between the loop and its body.
    a(i) = a(i) + 2 * c(i) ! in both
    b(i) = b(i) * c(i) ! in both
  end do
  call note(n) ! in
  if (wanted > 3) then ! in
    a(1:m) = b(1:m) / c(1:m) ! loop array
  end if
end subroutine
