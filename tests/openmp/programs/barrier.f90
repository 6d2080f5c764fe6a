! Three regions of two threads, each with a barrier and a lock.
program barrier
  use omp_lib
  implicit none
  integer(omp_lock_kind) :: lock
  integer :: round, total

  total = 0
  call omp_init_lock(lock)
  do round = 1, 3
    !$omp parallel num_threads(2)
    !$omp barrier
    call omp_set_lock(lock)
    total = total + round
    call omp_unset_lock(lock)
    !$omp end parallel
  end do
  print '(i0)', total
end program
