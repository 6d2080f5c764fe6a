! Rank 1 keeps rank 0 waiting, in a call that is reached through an automatic array.
! It prints what it measured in the form that known.h describes.

subroutine hot_spot(length)
  implicit none
  integer, intent(in) :: length
  integer :: i
  double precision, volatile :: x
  x = 1
  do i = 1, 3 * length
    x = sqrt(x + i)
  end do
end subroutine

subroutine adapt(length)
  implicit none
  integer, intent(in) :: length
  integer :: i
  double precision, volatile :: x
  x = 2
  do i = 1, 2 * length
    x = sqrt(x + i)
  end do
end subroutine

subroutine trade(rank, n, waited)
  use mpi
  implicit none
  integer, intent(in) :: rank, n
  double precision, intent(inout) :: waited
  double precision :: outgoing(n), incoming(n), start
  integer :: error
  outgoing = rank
  start = MPI_Wtime()
  call MPI_Sendrecv(outgoing, n, MPI_DOUBLE_PRECISION, 1 - rank, 0, incoming, n, &
                    MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  waited = waited + MPI_Wtime() - start
end subroutine

program imbalance
  use mpi
  implicit none
  integer, parameter :: steps = 1000
  integer :: rank, step, length, error
  double precision :: waited = 0, start, cpu_start, cpu_end

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  start = MPI_Wtime()
  call cpu_time(cpu_start)
  do step = 1, steps
    length = 40000 + mod(7919 * step, 20000)
    call hot_spot(length)
    if (rank == 1) call adapt(length)
    call trade(rank, 1 + mod(step, 16), waited)
  end do
  call cpu_time(cpu_end)
  print '(a, i2, f14.9)', 'fact waited', rank, waited
  print '(a, i2, f14.9)', 'fact share_of_core', rank, (cpu_end - cpu_start) / (MPI_Wtime() - start)
  call MPI_Finalize(error)
end program
