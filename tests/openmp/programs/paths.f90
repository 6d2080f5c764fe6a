! Regions and tasks in a program, a module's procedure and an external one.
module mesh
  use iso_c_binding
  implicit none
  interface
    subroutine usleep(us) bind(c)
      import
      integer(c_int), value :: us
    end subroutine
  end interface
contains
  subroutine smooth()
    !$omp parallel num_threads(2)
    call usleep(100)
    call spawn()
    !$omp end parallel
  end subroutine
end module

subroutine spawn()
  use mesh
  !$omp task
  call usleep(100)
  !$omp end task
end subroutine

program solver
  use mesh
  !$omp parallel num_threads(2)
  call usleep(100)
  !$omp end parallel
  call smooth()
end program
