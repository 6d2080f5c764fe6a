! Nests whose outer loop OpenMP shares out, and whose inner one is vectorised: GCC gives neither
! test a line. Each loop is on the line after its directive.
subroutine sweep(a, b, c, first, last)
  integer :: first, last, j, k
  real(8), dimension(first - 2:last + 2, first - 2:last + 2) :: a, b, c
  !$omp parallel
  !$omp do
  do k = first, last ! loop rows
    !$omp simd
    do j = first, last ! loop cells
      a(j, k) = b(j, k) + c(j + 1, k) - c(j, k) ! in rows cells
    end do
  end do
  !$omp do
  do k = first, last ! loop faces
    !$omp simd
    do j = first, last ! loop corners
      c(j, k) = 0.25_8 * (a(j, k - 1) + a(j, k) &
                          + a(j + 1, k - 1) + a(j + 1, k)) ! in faces corners
    end do
  end do
  !$omp end parallel
end subroutine
