! Two ranks swap a number ten times. -DBINDING names the module, mpi or mpi_f08, if there is one.
program ring
#ifdef BINDING
  use BINDING
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: rank, received, step, error

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do step = 1, 10
    call MPI_Sendrecv(rank, 1, MPI_INTEGER, 1 - rank, 0, received, 1, MPI_INTEGER, &
                      MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Allreduce(MPI_IN_PLACE, received, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program ring
